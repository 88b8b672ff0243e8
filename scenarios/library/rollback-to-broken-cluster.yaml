apiVersion: raysim/v1
kind: Scenario
description: A rollback never checks the old cluster, so it moves all the traffic to one whose replicas cannot start and deletes the one that works.
source: "KubeRay PR #4601, Ray #62229"
manifests: [manifests/ranker-incremental.yaml]
steps:
  - wait: ready
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - wait: {until: shifted(service) >= 50}
  - sleep: 1s
  - fault: {kind: app-deploy-failure, cluster: active}
  - fault: {kind: pod-kill, cluster: active, role: head}
  - revert: ranker
settleTimeout: 2m
expect: {fail: [no-dropped-requests, service-reachable, serve-config-applied]}
