apiVersion: raysim/v1
kind: Scenario
description: A rollback must lower the new cluster's capacity first, so while that cluster's head is not ready, half the traffic stays on it.
manifests: [manifests/ranker-incremental.yaml]
steps:
  - patch:
      target: rayservice/ranker
      merge: {spec: {upgradeStrategy: {clusterUpgradeOptions: {stepSizePercent: 25, maxSurgePercent: 50}}}}
  - wait: ready
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - wait: {until: shifted(service) >= 75}
  - sleep: 1s
  - fault: {kind: head-unready, cluster: pending}
  - revert: ranker
  - sleep: 1m
  - assert: shifted(service) == 50
settleTimeout: 2m
expect: {fail: [upgrade-completes]}
