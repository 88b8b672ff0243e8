apiVersion: raysim/v1
kind: Scenario
description: If a transient error lets the new cluster become RUNNING at target_capacity 0, a single reconcile raises its capacity and sends it traffic before it has a replica.
manifests: [manifests/ranker-incremental.yaml]
timing: {replicaStart: 2m}
steps:
  - wait: ready
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - fault: {kind: dashboard-down, cluster: pending, for: 1m} # the back-off that follows spaces out KubeRay's passes
expect: {fail: [no-dropped-requests]}
