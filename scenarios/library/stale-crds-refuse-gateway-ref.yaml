apiVersion: raysim/v1
kind: Scenario
description: CRDs left at v1.7.0 drop gatewayRef and then refuse the edit for lack of gatewayClassName.
source: "KubeRay #1194, #3133, #3765"
crds: {release: v1.7.0}
manifests: [manifests/shared-gateway.yaml, manifests/ranker-incremental.yaml]
steps:
  - wait: ready
  - apply: manifests/ranker-shared-gateway.yaml
expect: {fail: [spec-accepted]}
