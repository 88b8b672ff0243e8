apiVersion: raysim/v1
kind: Scenario
description: On OpenShift with OAuth off, the original design creates no Route and reports no error.
cluster: {platform: openshift}
addons:
  - {name: dashboard-exposure, behavior: original, oauth: false}
manifests: [manifests/exposure-cluster.yaml]
steps:
  - wait: ready
expect: {fail: [dashboard-exposed]}
