apiVersion: raysim/v1
kind: Scenario
description: The original design detects the platform on every reconcile, so each edit of a cluster costs two discovery calls.
cluster: {platform: openshift}
addons:
  - {name: dashboard-exposure, behavior: original}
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
  - assert: calls("dashboard-exposure", "discover") == before + 3 * 2
