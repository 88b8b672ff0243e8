apiVersion: raysim/v1
kind: Scenario
description: Clients that reuse connections stay on the old cluster after the switch, and lose requests when it is deleted.
manifests: [manifests/ranker.yaml]
traffic:
  - {rps: 20, latency: 2s, keepAlive: true}
steps:
  - wait: ready
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
expect: {fail: [no-dropped-requests]}
