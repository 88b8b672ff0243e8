apiVersion: raysim/v1
kind: Scenario
description: On CRDs that lack upgradeStrategy, a draft that treats an unset strategy as upgrades turned off never rolls out an edit.
source: "KubeRay PR #2468"
operator: {release: v1.2.2}
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - operator: {release: v1.4.0, overrides: [overrides/variable_beats_strategy.go]}
  - sleep: 1m
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - sleep: 2m
expect: {fail: [spec-applied]}
