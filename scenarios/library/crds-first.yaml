apiVersion: raysim/v1
kind: Scenario
description: With the CRDs applied before the operator, an upgrade of KubeRay leaves the running cluster in place.
source: "KubeRay PR #4942"
operator: {release: v1.5.1}
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - let: {old: service.status.activeServiceStatus.rayClusterName}
  - crds: {release: v1.7.0}
  - sleep: 1m
  - operator: {release: v1.7.0}
  - wait: settled
  - assert: request(service, "/").cluster == old
