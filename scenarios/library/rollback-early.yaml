apiVersion: raysim/v1
kind: Scenario
description: A revert before any traffic has moved deletes the new cluster and leaves the old one at full capacity.
manifests: [manifests/ranker-incremental.yaml]
steps:
  - wait: ready
  - let: {old: service.status.activeServiceStatus.rayClusterName}
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - wait: {until: size(objects("raycluster")) == 2}
  - sleep: 10s
  - revert: ranker
  - wait: settled
  - assert: request(service, "/").cluster == old && size(objects("raycluster")) == 1
