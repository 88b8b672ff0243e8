apiVersion: raysim/v1
kind: Scenario
description: The recommended design detects the platform once, so later edits of a cluster cost no discovery calls.
cluster: {platform: openshift}
addons:
  - {name: dashboard-exposure, behavior: recommended}
manifests: [manifests/exposure-cluster.yaml]
steps:
  - wait: ready
  - wait: settled
  - let: {before: 'calls("dashboard-exposure", "discover")'}
  - patch: {target: raycluster/lab, merge: {metadata: {annotations: {note: one}}}}
  - sleep: 5s
  - patch: {target: raycluster/lab, merge: {metadata: {annotations: {note: two}}}}
  - sleep: 5s
  - patch: {target: raycluster/lab, merge: {metadata: {annotations: {note: three}}}}
  - sleep: 5s
  - assert: calls("dashboard-exposure", "discover") == before
