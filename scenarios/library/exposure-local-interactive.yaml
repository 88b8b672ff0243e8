apiVersion: raysim/v1
kind: Scenario
description: The local_interactive annotation opens Ray's client port with a passthrough Route, and turning it off closes the port again.
cluster: {platform: openshift}
addons:
  - {name: dashboard-exposure, behavior: recommended}
manifests: [manifests/exposure-cluster.yaml]
steps:
  - wait: ready
  - assert: '!present("route/rayclient-lab")'
  - patch:
      target: raycluster/lab
      merge: {metadata: {annotations: {sdk.codeflare.dev/local_interactive: "true"}}}
  - sleep: 5s
  - assert: object("route/rayclient-lab").spec.host == "rayclient-lab-default.apps.example.com"
  - assert: object("route/rayclient-lab").spec.tls.termination == "passthrough"
  - patch:
      target: raycluster/lab
      merge: {metadata: {annotations: {sdk.codeflare.dev/local_interactive: "false"}}}
  - sleep: 5s
  - assert: '!present("route/rayclient-lab")'
