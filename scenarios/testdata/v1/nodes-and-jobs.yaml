apiVersion: raysim/v1
kind: Scenario
description: Uses the keys of node pools, drains, retries, blind spots and the operator's file.
manifests:
  - {apiVersion: ray.io/v1, kind: RayService, metadata: {name: demo}}
traffic: [{retries: 2, retryDelay: 1s, wastedCapacity: 0.5}]
operator:
  config: "apiVersion: config.ray.io/v1alpha1\nkind: Configuration\n"
checks: {accept: [sidecar], ignoreFields: [spec.rayClusterConfig.rayVersion], strict: true}
cluster:
  nodes:
    - {name: cpu, count: 2, names: [first, second], resources: {cpu: "8"}}
    - {name: spot, count: 1, max: 4, startup: {min: 1s, max: 2s}, resources: {cpu: "8"}}
  gatewayClasses: [{name: mesh, dialect: istio}]
timing:
  autoscalerStart: {min: 1s, max: 2s}
  kubeletRetry: {min: 1s, max: 2s}
  nodeIdle: {min: 1s, max: 2s}
  nodeStart: {min: 1s, max: 2s}
  podCollection: {min: 1s, max: 2s}
  rayJobRun: {min: 1s, max: 2s}
  rayJobStart: {min: 1s, max: 2s}
  rayJobSubmit: {min: 1s, max: 2s}
  rayStop: {min: 1s, max: 2s}
  redisConnect: {min: 1s, max: 2s}
  redisLoss: {min: 1s, max: 2s}
steps:
  - wait: ready
  - drain: {node: first, downtime: 10s}
  - drain: {pool: spot}
  - fault: {kind: replica-hang, deployment: Ranker}
  - fault: {kind: spot-reclaim, notice: 30s}
  - fault: {kind: no-capacity, pool: spot}
  - operator:
      config: "apiVersion: config.ray.io/v1alpha1\nkind: Configuration\nqps: 50\n"
