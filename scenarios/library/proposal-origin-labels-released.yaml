apiVersion: raysim/v1
kind: Scenario
description: As released, every pod of a service has the Serve environment variables.
source: "KubeRay PRs #1830, #1864"
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - assert: objects("pod").filter(p, p.spec.containers[0].env.exists(e, e.name == "RAY_SERVE_KV_TIMEOUT_S")).size() == 3
checks: {require: [origin-labels]}
