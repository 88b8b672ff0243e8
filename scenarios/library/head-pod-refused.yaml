apiVersion: raysim/v1
kind: Scenario
description: While a quota refuses the new cluster's head pod, every pass ends before the spec is compared, so a revert is never picked up.
manifests:
  - manifests/ranker.yaml
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: memory}
    spec: {hard: {requests.memory: 40Gi}}
steps:
  - wait: ready
  - replace: {target: rayservice/ranker, from: 4Gi, to: 32Gi}
  - sleep: 1m
  - revert: ranker
settleTimeout: 2m
expect: {fail: [upgrade-completes]}
