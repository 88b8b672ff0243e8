apiVersion: raysim/v1
kind: Scenario
description: An operator upgraded in the middle of a traffic shift hashes the spec differently, so it rolls back and upgrades again to a third cluster.
operator: {release: v1.5.1, args: [--feature-gates=RayServiceIncrementalUpgrade=true]}
manifests: [manifests/ranker-incremental.yaml]
steps:
  - wait: ready
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - wait: {until: shifted(service) >= 30}
  - sleep: 1s
  - crds: {release: v1.7.0}
  - operator: {release: v1.7.0}
expect: {fail: [no-unrequested-rollout]}
