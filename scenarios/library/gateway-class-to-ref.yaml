apiVersion: raysim/v1
kind: Scenario
description: A switch from gatewayClassName to gatewayRef moves the route at once, which cuts off clients of the old address and leaves the old Gateway behind.
source: "KubeRay PR #5018"
manifests: [manifests/shared-gateway.yaml, manifests/ranker-incremental.yaml]
steps:
  - wait: ready
  - apply: manifests/ranker-shared-gateway.yaml
expect: {fail: [no-dropped-requests, service-reachable, no-orphans]}
