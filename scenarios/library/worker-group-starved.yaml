apiVersion: raysim/v1
kind: Scenario
description: While one worker group's pods are refused, the groups listed after it get no pods either.
source: "KubeRay #603 (background)"
operator: {release: v1.7.0}
manifests: [manifests/ranker.yaml]
steps:
  - patch:
      target: rayservice/ranker
      json:
        - {op: copy, from: /spec/rayClusterConfig/workerGroupSpecs/0, path: /spec/rayClusterConfig/workerGroupSpecs/1}
        - {op: replace, path: /spec/rayClusterConfig/workerGroupSpecs/1/groupName, value: spare}
  - fault: {kind: pod-create-refused, group: workers, for: 2m}
  - sleep: 90s
  - assert: objects("pod").exists(p, p.metadata.labels["ray.io/group"] == "spare")
  - wait: ready
expect: {fail: [assertions]}
