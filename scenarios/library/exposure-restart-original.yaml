apiVersion: raysim/v1
kind: Scenario
description: A restart of the original design rotates the cookie secret of a running cluster.
cluster: {platform: openshift}
addons:
  - {name: dashboard-exposure, behavior: original}
manifests: [manifests/exposure-cluster.yaml]
steps:
  - wait: ready
  - let: {cookie: object("secret/lab-oauth-config").data.cookie_secret}
  - fault: {kind: operator-restart, controller: dashboard-exposure, for: 10s}
  - wait: settled
  - assert: object("secret/lab-oauth-config").data.cookie_secret != cookie
