apiVersion: raysim/v1
kind: Scenario
description: In a draft, suspending one service deletes the shared Gateway and cuts off the other service that uses it.
source: "KubeRay PR #5018"
operator:
  release: v1.8.0
  overrides: [overrides/shared_gateway_drafts.go]
  env: {SUSPEND_DELETES: referenced}
manifests: [manifests/shared-gateway.yaml, manifests/ranker-shared-gateway.yaml, manifests/embedder-shared-gateway.yaml]
steps:
  - wait: settled
  - patch: {target: rayservice/ranker, merge: {spec: {suspend: true}}}
  - sleep: 1m
  - assert: condition(service, "Suspended")
expect: {fail: [foreign-objects-untouched, no-dropped-requests, service-reachable]}
