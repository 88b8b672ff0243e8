apiVersion: raysim/v1
kind: Scenario
description: An edit of serveConfigV2 alone reconfigures the running replicas and starts no cluster.
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - let: {old: service.status.activeServiceStatus.rayClusterName}
  - replace: {target: rayservice/ranker, from: "threshold: 1", to: "threshold: 2"}
  - wait: settled
  - assert: request(service, "/").cluster == old && request(service, "/").userConfig.threshold == 2
