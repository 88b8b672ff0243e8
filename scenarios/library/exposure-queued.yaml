apiVersion: raysim/v1
kind: Scenario
description: A cluster that is created suspended, as under Kueue, is exposed only once it is admitted.
cluster: {platform: openshift}
addons:
  - {name: dashboard-exposure, behavior: recommended}
manifests: [manifests/exposure-cluster.yaml]
steps:
  - patch: {target: raycluster/lab, merge: {spec: {suspend: true}}}
  - sleep: 2m
  - assert: object("raycluster/lab").status.state == "suspended" && size(objects("route")) == 0
  - patch: {target: raycluster/lab, merge: {spec: {suspend: false}}}
  - wait: ready
  - assert: present("route/ray-dashboard-lab")
