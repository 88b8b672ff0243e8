apiVersion: raysim/v1
kind: Scenario
description: When the pod cache lags by more than 30 s, any event on a new RayCluster makes the operator create a second head pod, and the upgrade stops.
source: "KubeRay #715, #3013, PR #3872"
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - fault: {kind: watch-lag, resource: pods, delay: 45s, for: 1m}
  - rollout: ranker
  - sleep: 40s
  - let: {new: service.status.pendingServiceStatus.rayClusterName}
  - patch: {target: "raycluster/${new}", merge: {metadata: {labels: {team: search}}}}
checks:
  custom:
    - name: one-head
      always: size(objects("pod").filter(p, p.metadata.name.startsWith(new + "-head"))) <= 1
settleTimeout: 2m
expect: {fail: [upgrade-completes, one-head]}
