apiVersion: raysim/v1
kind: Scenario
description: A revert with 90% of the traffic on the new cluster scales the old one up again and moves all of it back.
manifests: [manifests/ranker-incremental.yaml]
steps:
  - wait: ready
  - let: {old: service.status.activeServiceStatus.rayClusterName}
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - wait: {until: shifted(service) >= 90}
  - sleep: 1s
  - revert: ranker
  - wait: settled
  - assert: request(service, "/").cluster == old && size(objects("raycluster")) == 1
