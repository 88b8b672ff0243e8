apiVersion: raysim/v1
kind: Scenario
description: On OpenShift with OAuth off, the recommended design routes straight to the head's Service.
cluster: {platform: openshift}
addons:
  - {name: dashboard-exposure, behavior: recommended, oauth: false}
manifests: [manifests/exposure-cluster.yaml]
steps:
  - wait: ready
  - assert: object("route/ray-dashboard-lab").spec.to.name == "lab-head-svc" && !present("service/lab-oauth")
