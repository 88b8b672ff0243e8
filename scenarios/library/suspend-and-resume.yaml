apiVersion: raysim/v1
kind: Scenario
description: Suspending a service removes its cluster and Services, and resuming it starts a new cluster.
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - patch: {target: rayservice/ranker, merge: {spec: {suspend: true}}}
  - wait: settled
  - assert: size(objects("pod")) == 0 && !present("service/ranker-serve-svc")
  - revert: ranker
  - wait: ready
  - assert: request(service, "/").status == 200
