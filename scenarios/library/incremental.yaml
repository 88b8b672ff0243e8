apiVersion: raysim/v1
kind: Scenario
description: A new image takes the traffic in steps of 10%, with at most 20% of spare capacity in use.
manifests: [manifests/ranker-incremental.yaml]
cluster:
  gatewayClasses:
    - {name: mesh, profile: istio}
traffic:
  - {service: ranker, rps: 20}
steps:
  - wait: ready
  - let: {old: service.status.activeServiceStatus.rayClusterName}
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - wait: settled
  - assert: request(service, "/").cluster != old && !present("raycluster/" + old)
