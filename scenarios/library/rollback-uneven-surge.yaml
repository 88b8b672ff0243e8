apiVersion: raysim/v1
kind: Scenario
description: With a surge that does not divide 100, a late rollback cuts the new cluster's capacity to 70% while it still has 90% of the traffic.
manifests: [manifests/ranker-incremental.yaml]
steps:
  - patch:
      target: rayservice/ranker
      merge: {spec: {upgradeStrategy: {clusterUpgradeOptions: {maxSurgePercent: 30, stepSizePercent: 5}}}}
  - wait: ready
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - wait: {until: shifted(service) >= 95}
  - sleep: 1s
  - revert: ranker
expect: {fail: [traffic-within-capacity]}
