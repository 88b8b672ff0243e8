apiVersion: raysim/v1
kind: Scenario
description: With gatewayRef, an incremental upgrade runs through a shared Gateway in another namespace and leaves that Gateway as it was.
source: "KubeRay #4956, PR #5018"
manifests: [manifests/shared-gateway.yaml, manifests/ranker-shared-gateway.yaml]
cluster:
  gatewayClasses:
    - {name: mesh, profile: contour-static, gateway: edge/public}
steps:
  - wait: ready
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - wait: settled
  - assert: size(objects("gateway")) == 1
