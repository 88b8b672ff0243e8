apiVersion: raysim/v1
kind: Scenario
description: Two services that each name a listener of their own share a Gateway without colliding.
manifests: [manifests/shared-gateway.yaml, manifests/ranker-shared-gateway.yaml, manifests/embedder-shared-gateway.yaml]
steps:
  - wait: ready
  - replace: {target: rayservice/embedder, from: "embedder:1.0", to: "embedder:1.1"}
