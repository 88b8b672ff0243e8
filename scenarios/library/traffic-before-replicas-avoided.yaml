apiVersion: raysim/v1
kind: Scenario
description: With initial_replicas set to the usual size, each shift waits for the replicas that its traffic needs.
source: "KubeRay PR #3166, Ray #58293"
manifests: [manifests/ranker-incremental.yaml]
timing: {replicaStart: 1m}
traffic:
  - rps: [{rps: 9, for: 3m}, {rps: 17}] # slowly enough for the first cluster to keep up
    latency: 1s
    timeout: 10s
steps:
  - replace:
      target: rayservice/ranker
      from: "num_replicas: 5"
      to: "autoscaling_config: {min_replicas: 1, initial_replicas: 3, max_replicas: 5, target_ongoing_requests: 6}"
  - replace: {target: rayservice/ranker, from: "max_ongoing_requests: 50", to: "max_ongoing_requests: 10"}
  - patch:
      target: rayservice/ranker
      merge: {spec: {upgradeStrategy: {clusterUpgradeOptions: {stepSizePercent: 25, intervalSeconds: 5, maxSurgePercent: 50}}}}
  - wait: ready
  - sleep: 4m
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
