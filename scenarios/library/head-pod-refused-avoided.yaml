apiVersion: raysim/v1
kind: Scenario
description: After the revert, deleting the pending RayCluster frees a service that is stuck on a refused head pod.
manifests:
  - manifests/ranker.yaml
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: memory}
    spec: {hard: {requests.memory: 40Gi}}
steps:
  - wait: ready
  - replace: {target: rayservice/ranker, from: 4Gi, to: 32Gi}
  - sleep: 1m
  - revert: ranker
  - let: {stuck: service.status.pendingServiceStatus.rayClusterName}
  - delete: raycluster/${stuck}
