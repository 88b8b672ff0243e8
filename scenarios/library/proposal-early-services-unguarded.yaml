apiVersion: raysim/v1
kind: Scenario
description: Without its guard, the proposal to create Services early empties the Service's selector as an upgrade begins, so the old cluster gets no requests.
source: "KubeRay PR #2867"
operator:
  release: v1.8.0
  overrides: [overrides/early_services.go]
  env: {SELECTOR_GUARD: "off"}
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - let: {old: service.status.activeServiceStatus.rayClusterName}
  - rollout: ranker
  - sleep: 15s
  - assert: object("raycluster/" + old).status.state == "ready"
expect: {fail: [selector-kept, no-dropped-requests]}
