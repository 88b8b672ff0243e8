apiVersion: raysim/v1
kind: Scenario
description: As released, routes have no hostname, so one of two services on a listener takes the requests of both.
source: "KubeRay PR #5018"
manifests: [manifests/shared-gateway.yaml, manifests/ranker-shared-gateway.yaml, manifests/embedder-shared-gateway.yaml]
traffic:
  - {service: ranker, host: ranker.example.com}
  - {service: embedder, host: embedder.example.com}
serve: [{service: embedder, replicaStart: 15s}] # the older route wins, which must not be left to a race
steps:
  - patch: {target: rayservice/ranker, merge: {metadata: {annotations: {example.com/hostname: ranker.example.com}}}}
  - patch: {target: rayservice/embedder, merge: {metadata: {annotations: {example.com/hostname: embedder.example.com}}}}
  - replace: {target: rayservice/embedder, from: batch, to: web}
  - wait: settled
  - assert: objects("httproute").map(r, r.spec.parentRefs[0].sectionName) == ["web", "web"]
expect: {fail: [service-reachable]}
