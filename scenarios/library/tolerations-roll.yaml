apiVersion: raysim/v1
kind: Scenario
description: A toleration added to the spec, as a queueing controller does on admission, replaces the whole cluster.
source: "KubeRay PR #4569"
operator: {release: v1.5.1}
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - let: {old: service.status.activeServiceStatus.rayClusterName}
  - patch:
      target: rayservice/ranker
      json:
        - op: add
          path: /spec/rayClusterConfig/workerGroupSpecs/0/template/spec/tolerations
          value: [{key: spot, operator: Exists}]
  - wait: settled
  - assert: request(service, "/").cluster == old
expect: {fail: [assertions]}
