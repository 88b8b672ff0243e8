apiVersion: raysim/v1
kind: Scenario
description: A first deployment whose image cannot be pulled keeps its pods for ever, whatever ray.io/initializing-timeout says.
source: "KubeRay #4138, PR #4143"
operator: {release: v1.4.0}
manifests: [manifests/ranker.yaml]
steps:
  - patch: {target: rayservice/ranker, merge: {metadata: {annotations: {ray.io/initializing-timeout: 2m}}}}
  - fault: {kind: image-pull-failure}
  - sleep: 4m
  - assert: size(objects("pod")) == 0
settleTimeout: 1m
expect: {fail: [upgrade-completes, assertions]}
