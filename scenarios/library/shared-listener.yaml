apiVersion: raysim/v1
kind: Scenario
description: Two services on one listener both claim every host and path, so one of them answers the other's requests.
manifests: [manifests/shared-gateway.yaml, manifests/ranker-shared-gateway.yaml, manifests/embedder-shared-gateway.yaml]
serve: [{service: embedder, replicaStart: 15s}] # the older route wins, which must not be left to a race
steps:
  - patch:
      target: rayservice/embedder
      merge: {spec: {upgradeStrategy: {clusterUpgradeOptions: {gatewayRef: {sectionName: web}}}}}
  - wait: ready
expect: {fail: [service-reachable]}
