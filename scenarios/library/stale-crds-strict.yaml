apiVersion: raysim/v1
kind: Scenario
description: Under strict field validation, as in kubectl apply, CRDs left at v1.5.1 refuse spec.suspend instead of dropping it.
source: "KubeRay #1194, #3133, #3765"
operator: {release: v1.7.0}
crds: {release: v1.5.1}
fieldValidation: Strict
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - patch: {target: rayservice/ranker, merge: {spec: {suspend: true}}}
expect: {fail: [spec-accepted]}
