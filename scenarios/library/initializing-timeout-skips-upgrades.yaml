apiVersion: raysim/v1
kind: Scenario
description: ray.io/initializing-timeout covers only the first deployment, so an upgrade to an image that cannot be pulled waits for ever.
source: "KubeRay #4138, PR #4143"
manifests: [manifests/ranker.yaml]
steps:
  - patch: {target: rayservice/ranker, merge: {metadata: {annotations: {ray.io/initializing-timeout: 2m}}}}
  - wait: ready
  - fault: {kind: image-pull-failure, cluster: pending}
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
settleTimeout: 4m
expect: {fail: [upgrade-completes]}
