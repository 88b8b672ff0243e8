apiVersion: raysim/v1
kind: Scenario
description: CRDs left at v1.5.1 drop spec.suspend, so the service goes on running.
source: "KubeRay #1194, #3133, #3765"
operator: {release: v1.7.0}
crds: {release: v1.5.1}
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - patch: {target: rayservice/ranker, merge: {spec: {suspend: true}}}
  - wait: settled
  - assert: size(objects("pod")) == 0
expect: {fail: [no-pruned-fields, assertions]}
