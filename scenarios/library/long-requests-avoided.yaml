apiVersion: raysim/v1
kind: Scenario
description: A rayClusterDeletionDelaySeconds longer than the longest request lets the old cluster finish its work.
source: "KubeRay PR #3864"
manifests: [manifests/ranker.yaml]
traffic:
  - {rps: 0.5, latency: 2m, timeout: 5m}
steps:
  - patch: {target: rayservice/ranker, merge: {spec: {rayClusterDeletionDelaySeconds: 150}}}
  - wait: ready
  - sleep: 2m
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
