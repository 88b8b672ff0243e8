apiVersion: raysim/v1
kind: Scenario
description: After a change of labels, pods lose their Serve environment variables, and the service looks healthy all the same.
source: "KubeRay PRs #1830, #1864"
operator: {release: v1.8.0, overrides: [overrides/stale_origin_label.go]}
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - assert: request(service, "/").status == 200
expect: {fail: [origin-labels]}
