apiVersion: raysim/v1
kind: Scenario
description: A first deployment that misses its ray.io/initializing-timeout is given up, and its pods are deleted.
source: "KubeRay #4138, PR #4143"
operator: {release: v1.5.0}
manifests: [manifests/ranker.yaml]
steps:
  - patch: {target: rayservice/ranker, merge: {metadata: {annotations: {ray.io/initializing-timeout: 2m}}}}
  - fault: {kind: image-pull-failure}
  - sleep: 4m
  - assert: size(objects("pod")) == 0
