apiVersion: raysim/v1
kind: Scenario
description: CRDs applied after the operator add a default worker group priority, which changes the spec's hash and replaces the cluster.
source: "KubeRay PR #4942"
operator: {release: v1.5.1}
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - operator: {release: v1.7.0}
  - sleep: 1m
  - crds: {release: v1.7.0}
expect: {fail: [no-unrequested-rollout]}
