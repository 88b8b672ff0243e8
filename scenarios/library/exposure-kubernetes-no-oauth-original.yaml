apiVersion: raysim/v1
kind: Scenario
description: On plain Kubernetes the original design ignores the domain, and the API server refuses the host that it makes up.
addons:
  - {name: dashboard-exposure, behavior: original, oauth: false, ingressDomain: ray.example.com}
manifests: [manifests/exposure-cluster.yaml]
steps:
  - wait: ready
expect: {fail: [dashboard-exposed]}
