apiVersion: raysim/v1
kind: Scenario
description: With ENABLE_DETERMINISTIC_HEAD_POD_NAME, the API server refuses the second head pod that a lagging cache asks for.
source: "KubeRay #715, #3013, PR #3872"
operator: {env: {ENABLE_DETERMINISTIC_HEAD_POD_NAME: true}}
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - fault: {kind: watch-lag, resource: pods, delay: 45s, for: 1m}
  - rollout: ranker
  - sleep: 40s
  - let: {new: service.status.pendingServiceStatus.rayClusterName}
  - patch: {target: "raycluster/${new}", merge: {metadata: {labels: {team: search}}}}
checks:
  ignore: [no-dropped-requests] # the lag also doubles the workers, and it is luck whether those that KubeRay then deletes are serving
  custom:
    - name: one-head
      always: size(objects("pod").filter(p, p.metadata.name.startsWith(new + "-head"))) <= 1
