apiVersion: raysim/v1
kind: Scenario
description: With --batch-scheduler=kai-scheduler, every pod names that scheduler and takes its cluster's queue.
operator:
  args: [--batch-scheduler=kai-scheduler]
manifests: [manifests/lab.yaml]
steps:
  - patch: {target: raycluster/lab, merge: {metadata: {labels: {kai.scheduler/queue: research}}}}
  - wait: settled
  - assert: 'size(objects("pod")) == 3 && objects("pod").all(p, p.spec.schedulerName == "kai-scheduler" && p.metadata.labels["kai.scheduler/queue"] == "research")'
checks: {accept: [other-scheduler]}
