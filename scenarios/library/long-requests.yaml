apiVersion: raysim/v1
kind: Scenario
description: The old cluster is deleted 60 s after the switch, which cuts off the two-minute requests that it is still serving.
source: "KubeRay #3602, #4126, PR #3864"
manifests: [manifests/ranker.yaml]
traffic:
  - {rps: 0.5, latency: 2m, timeout: 5m}
steps:
  - wait: ready
  - sleep: 2m
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
expect: {fail: [no-dropped-requests]}
