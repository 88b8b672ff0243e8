apiVersion: raysim/v1
kind: Scenario
description: With upgradeStrategy None, a new image is ignored while the Serve config written for it goes to the old cluster.
source: "KubeRay #4239, PR #1564"
manifests: [manifests/ranker.yaml]
steps:
  - patch: {target: rayservice/ranker, merge: {spec: {upgradeStrategy: {type: None}}}}
  - wait: ready
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - replace: {target: rayservice/ranker, from: "threshold: 1", to: "threshold: 2"}
  - wait: settled
  - assert: request(service, "/").userConfig.threshold == 2
checks: {require: [spec-applied]}
expect: {fail: [spec-applied]}
