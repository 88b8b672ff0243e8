apiVersion: raysim/v1
kind: Scenario
description: With GCS fault tolerance the workers go on serving, but requests sent to the dead head fail until it leaves the Service.
source: "KubeRay #1153, #2787, PR #2783"
manifests: [manifests/ranker.yaml]
traffic:
  - {rps: 50}
steps:
  - patch:
      target: rayservice/ranker
      merge: {spec: {rayClusterConfig: {gcsFaultToleranceOptions: {redisAddress: "redis:6379"}}}}
  - wait: ready
  - sleep: 30s
  - fault: {kind: pod-kill, role: head}
expect: {fail: [no-dropped-requests]}
