apiVersion: raysim/v1
kind: Scenario
description: Reverting a blue/green upgrade that is short of GPUs starts a third cluster, which waits for GPUs too.
source: "KubeRay #1476, #2274, #4239"
manifests: [manifests/ranker-gpu.yaml]
cluster:
  nodes:
    - {name: gpu, count: 3, resources: {cpu: 8, memory: 32Gi, nvidia.com/gpu: 1}}
steps:
  - wait: ready
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - sleep: 3m
  - revert: ranker
settleTimeout: 3m
expect: {fail: [upgrade-completes]}
