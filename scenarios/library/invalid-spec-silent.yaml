apiVersion: raysim/v1
kind: Scenario
description: An invalid RayService is retried for ever, and its status never says why.
source: "KubeRay #4045, PR #4228"
operator: {release: v1.5.1}
manifests: [manifests/ranker.yaml]
steps:
  - patch: {target: rayservice/ranker, merge: {spec: {upgradeStrategy: {type: Rolling}}}}
  - sleep: 30s
  - assert: service.status.conditions.exists(c, c.reason == "ValidationFailed")
settleTimeout: 1m
expect: {fail: [upgrade-completes, spec-accepted, assertions]}
