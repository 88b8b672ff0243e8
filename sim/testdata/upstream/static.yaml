apiVersion: raysim/v1
kind: Scenario
description: A service of fixed size answers every request for 150 s.
manifests: manifests/echo.yaml
traffic:
  - {rps: [{rps: 10, for: 150s}, {rps: 0}], keepAlive: true}
steps:
  - wait: {until: 'condition(service, "Ready")', timeout: 2m}
  - sleep: 150s
