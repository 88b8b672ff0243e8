apiVersion: raysim/v1
kind: Scenario
description: The old cluster is scaled to zero as soon as the route is written, while a Gateway that takes 30 s to apply it still sends requests there.
manifests: [manifests/ranker-incremental.yaml]
cluster:
  gatewayClasses:
    - {name: mesh, profile: gke}
steps:
  - patch:
      target: rayservice/ranker
      merge: {spec: {upgradeStrategy: {clusterUpgradeOptions: {stepSizePercent: 100, intervalSeconds: 1, maxSurgePercent: 100}}}}
  - wait: ready
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
expect: {fail: [no-dropped-requests]}
