apiVersion: raysim/v1
kind: Scenario
description: Once ray.io/initializing-timeout has passed, a corrected spec starts no cluster.
source: "KubeRay #4138, PR #4143"
manifests: [manifests/ranker.yaml]
steps:
  - patch: {target: rayservice/ranker, merge: {metadata: {annotations: {ray.io/initializing-timeout: 2m}}}}
  - fault: {kind: image-pull-failure, for: 3m}
  - sleep: 4m
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - wait: ready
settleTimeout: 2m
expect: {fail: [upgrade-completes]}
