apiVersion: raysim/v1
kind: Scenario
description: The original design leaves a suspended cluster's Route, Service, Secret, ServiceAccount and ClusterRoleBinding behind.
cluster: {platform: openshift}
addons:
  - {name: dashboard-exposure, behavior: original}
manifests: [manifests/exposure-cluster.yaml]
steps:
  - wait: ready
  - patch: {target: raycluster/lab, merge: {spec: {suspend: true}}}
  - wait: settled
  - assert: size(objects("pod")) == 0
expect: {fail: [no-orphans]}
