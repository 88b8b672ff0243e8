apiVersion: raysim/v1
kind: Scenario
description: A change of tolerations alone neither replaces the cluster nor reaches it.
source: "KubeRay PR #4569"
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - patch:
      target: rayservice/ranker
      json:
        - op: add
          path: /spec/rayClusterConfig/workerGroupSpecs/0/template/spec/tolerations
          value: [{key: spot, operator: Exists}]
expect: {fail: [spec-applied]}
