apiVersion: raysim/v1
kind: Scenario
description: A new incremental service reports Ready as soon as its head's proxy answers, before any replica runs.
manifests: [manifests/ranker-incremental.yaml]
steps:
  - wait: {until: 'condition(service, "Ready")'}
  - assert: request(service, "/").status == 200
expect: {fail: [assertions]}
