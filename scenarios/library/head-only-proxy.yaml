apiVersion: raysim/v1
kind: Scenario
description: With proxy_location HeadOnly the workers run no proxy, so they fail their readiness probe for ever while the head serves.
source: "KubeRay #2552, #4994, PR #4997"
manifests: [manifests/ranker.yaml]
steps:
  - replace: {target: rayservice/ranker, from: "applications:", to: "proxy_location: HeadOnly\napplications:"}
  - wait: ready
  - wait: settled
  - assert: objects("pod").all(p, condition(p, "Ready"))
expect: {fail: [assertions]}
