apiVersion: raysim/v1
kind: Scenario
description: With a hostname on each route, two services share one listener and each gets its own requests.
source: "KubeRay PR #5018"
operator:
  release: v1.8.0
  overrides: [overrides/shared_gateway_drafts.go]
manifests: [manifests/shared-gateway.yaml, manifests/ranker-shared-gateway.yaml, manifests/embedder-shared-gateway.yaml]
traffic:
  - {service: ranker, host: ranker.example.com}
  - {service: embedder, host: embedder.example.com}
steps:
  - patch: {target: rayservice/ranker, merge: {metadata: {annotations: {example.com/hostname: ranker.example.com}}}}
  - patch: {target: rayservice/embedder, merge: {metadata: {annotations: {example.com/hostname: embedder.example.com}}}}
  - replace: {target: rayservice/embedder, from: batch, to: web}
  - wait: settled
  - assert: objects("httproute").map(r, r.spec.parentRefs[0].sectionName) == ["web", "web"]
  - assert: objects("rayservice").all(s, request(s, "/").cluster == s.status.activeServiceStatus.rayClusterName)
