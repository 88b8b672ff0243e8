apiVersion: raysim/v1
kind: Scenario
description: Once a referenced Gateway is deleted, KubeRay stops counting endpoints, so the status stays Ready with the old number.
manifests: [manifests/shared-gateway.yaml, manifests/ranker-shared-gateway.yaml]
steps:
  - wait: settled
  - delete: gateway/edge/public
  - fault: {kind: proxy-down, role: worker}
  - sleep: 1m
expect: {fail: [no-dropped-requests, service-reachable, status-is-true]}
