apiVersion: raysim/v1
kind: Scenario
description: The original design gives the client's Route a host with no domain, and keeps the Route after local_interactive is turned off.
cluster: {platform: openshift}
addons:
  - {name: dashboard-exposure, behavior: original}
manifests: [manifests/exposure-cluster.yaml]
steps:
  - patch:
      target: raycluster/lab
      merge: {metadata: {annotations: {sdk.codeflare.dev/local_interactive: "true"}}}
  - wait: ready
  - assert: object("route/rayclient-lab").spec.host == "rayclient-lab-default"
  - patch:
      target: raycluster/lab
      merge: {metadata: {annotations: {sdk.codeflare.dev/local_interactive: "false"}}}
  - sleep: 1m
  - assert: present("route/rayclient-lab")
