apiVersion: raysim/v1
kind: Scenario
description: The recommended design keeps a cluster's cookie secret when the add-on restarts.
cluster: {platform: openshift}
addons:
  - {name: dashboard-exposure, behavior: recommended}
manifests: [manifests/exposure-cluster.yaml]
steps:
  - wait: ready
  - let: {cookie: object("secret/lab-oauth-config").data.cookie_secret}
  - fault: {kind: operator-restart, controller: dashboard-exposure, for: 10s}
  - wait: settled
  - assert: object("secret/lab-oauth-config").data.cookie_secret == cookie
