apiVersion: raysim/v1
kind: Scenario
description: Only the operator takes a head with a dead proxy out of the Service, so requests go on failing while the operator is down.
source: "KubeRay #1153, #2787, PR #2783"
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - fault: {kind: operator-restart, for: 2m}
  - fault: {kind: proxy-down, role: head, for: 3m}
checks: {maxOutage: 30s}
expect: {fail: [no-dropped-requests]}
