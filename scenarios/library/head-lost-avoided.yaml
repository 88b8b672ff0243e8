apiVersion: raysim/v1
kind: Scenario
description: With GCS fault tolerance and the head kept out of the serve Service, losing the head pod drops no request.
source: "KubeRay #1153, #2787, PR #2783"
manifests: [manifests/ranker.yaml]
steps:
  - patch:
      target: rayservice/ranker
      merge: {spec: {rayClusterConfig: {gcsFaultToleranceOptions: {redisAddress: "redis:6379"}}}}
  - patch: {target: rayservice/ranker, merge: {spec: {excludeHeadPodFromServeSvc: true}}}
  - wait: ready
  - sleep: 30s
  - fault: {kind: pod-kill, role: head}
