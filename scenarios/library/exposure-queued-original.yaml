apiVersion: raysim/v1
kind: Scenario
description: The original design reads the status and not the spec, so a cluster that is created suspended gets its Route while it is still queued.
cluster: {platform: openshift}
addons:
  - {name: dashboard-exposure, behavior: original}
manifests: [manifests/exposure-cluster.yaml]
steps:
  - fault: {kind: operator-restart, for: 5s} # the add-on sees the cluster before KubeRay writes its status
  - patch: {target: raycluster/lab, merge: {spec: {suspend: true}}}
  - sleep: 2m
  - assert: object("raycluster/lab").status.state == "suspended" && present("route/ray-dashboard-lab")
  - patch: {target: raycluster/lab, merge: {spec: {suspend: false}}}
  - wait: ready
