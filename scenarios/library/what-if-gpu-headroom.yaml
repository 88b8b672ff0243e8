# raysim sweep what-if-gpu-headroom --vary params.nodes=4,5,6,8 --vary params.surge=25,50 --seeds 3
apiVersion: raysim/v1
kind: Scenario
description: Sweep params.nodes and params.surge to find the fewest spare GPUs with which a model that fills four nodes can be upgraded.
params: {nodes: 5, surge: 25}
manifests: [manifests/llm.yaml]
cluster:
  nodes:
    - {name: cpu, resources: {cpu: 16, memory: 64Gi}}
    - name: gpu
      count: ${nodes}
      resources: {cpu: 16, memory: 128Gi, nvidia.com/gpu: 2}
timing:
  podStart: {min: 15s, max: 30s}
  gpuReplicaStart: {min: 90s, max: 150s}
traffic:
  - {rps: 2, latency: 5s}
steps:
  - patch:
      target: rayservice/chat
      merge:
        spec:
          upgradeStrategy:
            type: NewClusterWithIncrementalUpgrade
            clusterUpgradeOptions:
              gatewayClassName: mesh
              stepSizePercent: 25
              intervalSeconds: 30
              maxSurgePercent: ${surge}
  - wait: ready
  - replace: {target: rayservice/chat, from: "chat:1.0", to: "chat:1.1"}
settleTimeout: 5m
