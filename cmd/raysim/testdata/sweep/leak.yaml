apiVersion: raysim/v1
kind: Scenario
description: The image and the Serve config change together, in an incremental upgrade.
operator: {args: [--feature-gates=RayServiceIncrementalUpgrade=true]}
manifests: ["library:manifests/ranker-incremental.yaml"]
steps:
  - replace: {target: rayservice/ranker, from: "num_replicas: 5", to: "num_replicas: 4"}
  - patch:
      target: rayservice/ranker
      merge: {spec: {upgradeStrategy: {clusterUpgradeOptions: {stepSizePercent: 25, maxSurgePercent: 25, intervalSeconds: 1}}}}
  - wait: ready
  - rollout: ranker
  - replace: {target: rayservice/ranker, from: "threshold: 1", to: "threshold: 2"}
