apiVersion: raysim/v1
kind: Scenario
description: An incremental upgrade and a suspension finish although each kind of write fails at first.
manifests: [manifests/ranker-incremental.yaml]
steps:
  - patch: {target: rayservice/ranker, merge: {spec: {rayClusterDeletionDelaySeconds: 10, upgradeStrategy: {clusterUpgradeOptions: {stepSizePercent: 50, maxSurgePercent: 50}}}}}
  - fault: {kind: api-errors, resource: gateways, verbs: [create], count: 1}
  - fault: {kind: api-errors, resource: httproutes, verbs: [create], count: 1}
  - fault: {kind: api-errors, resource: services, verbs: [create], count: 3}
  - wait: ready
  - let: {old: service.status.activeServiceStatus.rayClusterName}
  - rollout: ranker
  - fault: {kind: api-errors, resource: httproutes, verbs: [update], count: 1}
  - fault: {kind: api-errors, resource: services, verbs: [create], count: 3}
  - wait: {until: 'service.status.activeServiceStatus.rayClusterName != old && size(objects("raycluster")) == 1', timeout: 10m}
  - patch: {target: rayservice/ranker, merge: {spec: {suspend: true}}}
  - fault: {kind: api-errors, resource: rayservices, verbs: [update], count: 1}
  - fault: {kind: api-errors, resource: rayclusters, verbs: [delete], count: 1}
  - fault: {kind: api-errors, resource: services, verbs: [delete], count: 1}
  - fault: {kind: api-errors, resource: gateways, verbs: [delete], count: 1}
  - fault: {kind: api-errors, resource: httproutes, verbs: [delete], count: 1}
  - wait: {until: 'condition(service, "Suspended")', timeout: 1m}
  - assert: 'size(objects("raycluster") + objects("gateway") + objects("httproute")) == 0 && !present("service/ranker-serve-svc")'
  - sleep: 10s # for the garbage collector
  - assert: 'size(objects("pod") + objects("service")) == 0'
