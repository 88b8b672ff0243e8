apiVersion: raysim/v1
kind: Scenario
description: As released, a service that asks for NewCluster rolls out despite ENABLE_ZERO_DOWNTIME=false.
source: "KubeRay PR #2468"
# rolls is what the run asserts. An empty variable is unset, and so is a null strategy.
params: {variable: "false", strategy: NewCluster, rolls: true}
operator:
  release: v1.4.0
  env: {ENABLE_ZERO_DOWNTIME: "${variable}"}
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - let: {old: service.status.activeServiceStatus.rayClusterName}
  - patch: {target: rayservice/ranker, merge: {spec: {upgradeStrategy: {type: "${strategy}"}}}}
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - wait: settled
  - assert: (request(service, "/").cluster != old) == ${rolls}
