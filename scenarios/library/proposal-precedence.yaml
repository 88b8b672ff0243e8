apiVersion: raysim/v1
kind: Scenario
description: In a draft, ENABLE_ZERO_DOWNTIME=false stops the rollout of a service that asks for NewCluster.
source: "KubeRay PR #2468"
# rolls is what the run asserts. An empty variable is unset, and so is a null strategy.
params: {variable: "false", strategy: NewCluster, rolls: false}
operator:
  release: v1.4.0
  overrides: [overrides/variable_beats_strategy.go]
  env: {ENABLE_ZERO_DOWNTIME: "${variable}"}
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - let: {old: service.status.activeServiceStatus.rayClusterName}
  - patch: {target: rayservice/ranker, merge: {spec: {upgradeStrategy: {type: "${strategy}"}}}}
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - wait: settled
  - assert: (request(service, "/").cluster != old) == ${rolls}
expect: {fail: [spec-applied]}
