apiVersion: raysim/v1
kind: Scenario
description: A revert with half the traffic on the new cluster moves it back step by step and deletes that cluster.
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
  - wait: {until: shifted(service) >= 50}
  - sleep: 1s
  - revert: ranker
  - wait: settled
  - assert: request(service, "/").cluster == old && size(objects("raycluster")) == 1
