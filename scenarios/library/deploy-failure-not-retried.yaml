apiVersion: raysim/v1
kind: Scenario
description: When the new cluster's application fails to deploy for a passing reason, KubeRay never sends the config again and the upgrade hangs.
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - rollout: ranker
  - fault: {kind: app-deploy-failure, cluster: pending, for: 1m}
settleTimeout: 5m
expect: {fail: [upgrade-completes]}
