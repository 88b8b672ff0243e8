apiVersion: raysim/v1
kind: Scenario
description: An operator that restarts mid-upgrade has forgotten the old cluster's Serve config, and sends it the new one with the next scale-down.
source: "KubeRay #4717, PR #4718"
manifests: [manifests/ranker-incremental.yaml]
steps:
  - wait: ready
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - replace: {target: rayservice/ranker, from: "threshold: 1", to: "threshold: 2"}
  - wait: {until: shifted(service) >= 30}
  - sleep: 1s
  - fault: {kind: operator-restart}
expect: {fail: [serve-config-isolated]}
