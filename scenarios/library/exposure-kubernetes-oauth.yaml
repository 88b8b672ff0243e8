apiVersion: raysim/v1
kind: Scenario
description: Plain Kubernetes has no OAuth server, so the recommended design keeps the dashboard closed and says why in an Event.
addons:
  - {name: dashboard-exposure, behavior: recommended, oauth: true, ingressDomain: ray.example.com}
manifests: [manifests/exposure-cluster.yaml]
steps:
  - wait: ready
  - assert: size(objects("ingress")) == 0
  - assert: objects("events.events.k8s.io").exists(e, e.reason == "OAuthUnavailable" && e.regarding.name == "lab")
expect: {fail: [dashboard-exposed]}
