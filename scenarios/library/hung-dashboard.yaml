apiVersion: raysim/v1
kind: Scenario
description: With --use-kubernetes-proxy, one dashboard that never answers blocks the operator, so another service's update is not applied.
source: "KubeRay PR #4680"
operator: {release: v1.5.1, args: [--use-kubernetes-proxy]}
manifests: [manifests/ranker.yaml, manifests/embedder.yaml]
steps:
  - wait: ready
  - fault: {kind: dashboard-slow, service: embedder, for: 5m}
  - sleep: 10s
  - replace: {target: rayservice/ranker, from: "threshold: 1", to: "threshold: 2"}
  - sleep: 1m
  - assert: request(service, "/").userConfig.threshold == 2
expect: {fail: [assertions]}
