apiVersion: raysim/v1
kind: Scenario
description: CRDs left at v1.4.0 drop clusterUpgradeOptions, and the operator then rejects the service for lacking them.
source: "KubeRay #1194, #3133, #3765"
operator: {release: v1.5.1, args: [--feature-gates=RayServiceIncrementalUpgrade=true]}
crds: {release: v1.4.0}
manifests: [manifests/ranker-incremental.yaml]
settleTimeout: 1m
expect: {fail: [upgrade-completes, spec-accepted, no-pruned-fields]}
