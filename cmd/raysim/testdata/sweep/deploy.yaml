apiVersion: raysim/v1
kind: Scenario
description: A first deployment, with an assertion that a param decides.
params: {holds: "true"}
manifests: ["library:manifests/ranker.yaml"]
steps:
  - wait: ready
  - assert: ${holds}
