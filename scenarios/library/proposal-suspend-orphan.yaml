apiVersion: raysim/v1
kind: Scenario
description: A first attempt at a fix deletes no Gateway on suspend, so it leaves behind the one that a service used before it moved to a shared Gateway.
source: "KubeRay PR #5018"
operator:
  release: v1.8.0
  overrides: [overrides/shared_gateway_drafts.go]
  env: {SUSPEND_DELETES: none}
manifests: [manifests/shared-gateway.yaml, manifests/ranker-incremental.yaml]
traffic: [] # the service's address changes with its Gateway
steps:
  - wait: settled
  - assert: present("gateway/ranker-gateway")
  - apply: manifests/ranker-shared-gateway.yaml
  - wait: settled
  - patch: {target: rayservice/ranker, merge: {spec: {suspend: true}}}
  - wait: settled
  - assert: condition(service, "Suspended") && present("gateway/edge/public")
expect: {fail: [no-orphans]}
