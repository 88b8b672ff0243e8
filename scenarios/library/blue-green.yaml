apiVersion: raysim/v1
kind: Scenario
description: A new image starts a second cluster, which takes all the traffic once it is ready.
manifests: [manifests/ranker.yaml]
traffic:
  - {service: ranker, rps: 20}
steps:
  - wait: ready
  - let: {old: service.status.activeServiceStatus.rayClusterName}
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - wait: settled
  - assert: request(service, "/").cluster != old && !present("raycluster/" + old)
