apiVersion: raysim/v1
kind: Scenario
description: A gatewayRef may name a listener by its name, its port or both, and each edit reaches the HTTPRoute.
manifests: [manifests/shared-gateway.yaml, manifests/ranker-shared-gateway.yaml]
params:
  parent: 'object("httproute/ranker-httproute").spec.parentRefs.map(p, [p.?sectionName.orValue("any"), string(p.?port.orValue(0))])'
traffic: []
steps:
  - patch: {target: rayservice/ranker, merge: {spec: {upgradeStrategy: {clusterUpgradeOptions: {gatewayRef: {sectionName: null, port: 80}}}}}}
  - wait: ready
  - sleep: 5s
  - assert: '${parent} == [["any", "80"]]'
  - patch: {target: rayservice/ranker, merge: {spec: {upgradeStrategy: {clusterUpgradeOptions: {gatewayRef: {port: 8080}}}}}}
  - sleep: 5s
  - assert: '${parent} == [["any", "8080"]]'
  - patch: {target: rayservice/ranker, merge: {spec: {upgradeStrategy: {clusterUpgradeOptions: {gatewayRef: {sectionName: batch}}}}}}
  - sleep: 5s
  - assert: '${parent} == [["batch", "8080"]]'
