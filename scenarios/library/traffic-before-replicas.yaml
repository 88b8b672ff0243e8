apiVersion: raysim/v1
kind: Scenario
description: A deployment at min_replicas counts as RUNNING, so all the traffic moves to one replica while the others are still loading.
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
      to: "autoscaling_config: {min_replicas: 1, max_replicas: 5, target_ongoing_requests: 6}"
  - replace: {target: rayservice/ranker, from: "max_ongoing_requests: 50", to: "max_ongoing_requests: 10"}
  - patch:
      target: rayservice/ranker
      merge: {spec: {upgradeStrategy: {clusterUpgradeOptions: {stepSizePercent: 25, intervalSeconds: 5, maxSurgePercent: 50}}}}
  - wait: ready
  - sleep: 4m
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
expect: {fail: [no-dropped-requests]}
