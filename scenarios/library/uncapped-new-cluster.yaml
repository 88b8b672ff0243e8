apiVersion: raysim/v1
kind: Scenario
description: The new cluster's first Serve config has no target_capacity, so both clusters run at full size until the Gateway is ready.
source: "KubeRay PR #4601"
operator: {release: v1.5.1, args: [--feature-gates=RayServiceIncrementalUpgrade=true]}
manifests: [manifests/ranker-incremental.yaml]
cluster:
  gatewayClasses:
    - {name: mesh, programmedAfter: 4m}
traffic: [] # so that the upgrade starts before the Gateway is ready
steps:
  - wait: ready
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
expect: {fail: [surge-is-bounded]}
