apiVersion: raysim/v1
kind: Scenario
description: An operator upgraded in the middle of a blue/green upgrade hashes the spec differently, so it discards the new cluster and starts another.
operator: {release: v1.4.0}
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - sleep: 10s
  - crds: {release: v1.5.1}
  - operator: {release: v1.5.1}
expect: {fail: [no-unrequested-rollout]}
