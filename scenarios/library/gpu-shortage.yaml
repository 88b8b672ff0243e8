apiVersion: raysim/v1
kind: Scenario
description: With too few spare GPUs for a second cluster, a blue/green upgrade waits for ever while the service reports Ready.
source: "KubeRay #1476, #2274, #4239"
params: {gpus: 3}
manifests: [manifests/ranker-gpu.yaml]
cluster:
  nodes:
    - {name: gpu, count: "${gpus}", resources: {cpu: 8, memory: 32Gi, nvidia.com/gpu: 1}}
steps:
  - wait: ready
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
settleTimeout: 5m
expect: {fail: [upgrade-completes]}
