apiVersion: raysim/v1
kind: Scenario
description: With the gate RayCronJob, a RayJob is created on schedule, and none while the RayCronJob is suspended.
operator:
  args: [--feature-gates=RayCronJob=true]
manifests:
  - manifests/lab.yaml
  - apiVersion: ray.io/v1
    kind: RayCronJob
    metadata: {name: nightly}
    spec:
      schedule: "*/5 * * * *"
      jobTemplate:
        spec:
          entrypoint: python report.py
          shutdownAfterJobFinishes: true
          rayClusterSpec:
            headGroupSpec: {template: {spec: {containers: [{name: ray, image: "registry.example.com/lab:1.0"}]}}}
timing: {rayJobRun: 20s}
steps:
  - wait: {until: 'size(objects("rayjob")) == 2', timeout: 11m}
  - patch: {target: raycronjob/nightly, merge: {spec: {suspend: true}}}
  - sleep: 11m
  - assert: 'objects("rayjob").map(j, j.status.jobStatus) == ["SUCCEEDED", "SUCCEEDED"]'
checks: {accept: [ray-job]}
