apiVersion: raysim/v1
kind: Scenario
description: Raising a worker group's maxReplicas alone never reaches the running cluster.
source: "KubeRay #2331, #4568, PR #2333"
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - patch:
      target: rayservice/ranker
      json: [{op: replace, path: /spec/rayClusterConfig/workerGroupSpecs/0/maxReplicas, value: 8}]
expect: {fail: [spec-applied]}
