apiVersion: raysim/v1
kind: Scenario
description: Suspending one of two services on a shared Gateway removes only its own route, and the other goes on serving.
source: "KubeRay PR #5018"
manifests: [manifests/shared-gateway.yaml, manifests/ranker-shared-gateway.yaml, manifests/embedder-shared-gateway.yaml]
steps:
  - wait: ready
  - patch: {target: rayservice/ranker, merge: {spec: {suspend: true}}}
  - wait: settled
  - assert: present("gateway/edge/public") && !present("httproute/ranker-httproute")
  - assert: request(object("rayservice/embedder"), "/").status == 200
