apiVersion: raysim/v1
kind: Scenario
description: The CRD accepts an invalid strategy, and the operator then rejects the whole spec while the old cluster keeps serving.
source: "KubeRay PR #2468"
operator: {release: v1.4.0, overrides: [overrides/variable_beats_strategy.go]}
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - patch: {target: rayservice/ranker, merge: {spec: {upgradeStrategy: {type: BlueGreenUpgrade}}}}
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - sleep: 1m
expect: {fail: [spec-accepted, spec-applied]}
