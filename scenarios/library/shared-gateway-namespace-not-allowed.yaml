apiVersion: raysim/v1
kind: Scenario
description: A listener that admits only its own namespace refuses the route, so the service reports Ready, gets no requests and never upgrades.
manifests: [manifests/shared-gateway.yaml, manifests/ranker-shared-gateway.yaml]
steps:
  - patch:
      target: gateway/edge/public
      json: [{op: replace, path: /spec/listeners/0/allowedRoutes/namespaces/from, value: Same}]
  - wait: ready
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
settleTimeout: 2m
expect: {fail: [service-reachable, upgrade-completes]}
