apiVersion: raysim/v1
kind: Scenario
description: A new maxReplicas takes effect when it comes with an edit that starts a new cluster.
source: "KubeRay #2331, #4568, PR #2333"
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - patch:
      target: rayservice/ranker
      json: [{op: replace, path: /spec/rayClusterConfig/workerGroupSpecs/0/maxReplicas, value: 8}]
  - rollout: ranker
