apiVersion: raysim/v1
kind: Scenario
description: KubeRay's own enableIngress adds a second Route to the dashboard, which skips the OAuth proxy.
cluster: {platform: openshift}
addons:
  - {name: dashboard-exposure, behavior: recommended, oauth: true}
manifests: [manifests/exposure-cluster.yaml]
steps:
  - patch: {target: raycluster/lab, merge: {spec: {headGroupSpec: {enableIngress: true}}}}
  - wait: ready
expect: {fail: [dashboard-exposed]}
