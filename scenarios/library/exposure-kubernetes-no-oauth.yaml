apiVersion: raysim/v1
kind: Scenario
description: On plain Kubernetes with OAuth off, the dashboard gets an Ingress in the administrator's domain.
addons:
  - {name: dashboard-exposure, behavior: recommended, oauth: false, ingressDomain: ray.example.com}
manifests: [manifests/exposure-cluster.yaml]
steps:
  - wait: ready
  - assert: object("ingress/ray-dashboard-lab").spec.rules[0].host == "ray-dashboard-lab-default.ray.example.com"
