apiVersion: raysim/v1
kind: Scenario
description: With GPUs for two whole clusters, a blue/green upgrade finishes.
manifests: [manifests/ranker-gpu.yaml]
cluster:
  nodes:
    - {name: gpu, count: 4, resources: {cpu: 8, memory: 32Gi, nvidia.com/gpu: 1}}
steps:
  - wait: ready
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
