apiVersion: raysim/v1
kind: Scenario
description: A rollback lowers the new cluster's capacity, loses its status write and is called off. The cluster is promoted at that capacity, and stays there.
manifests: [manifests/ranker-incremental.yaml]
steps:
  - wait: ready
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - wait: {until: service.status.pendingServiceStatus.targetCapacity == 100}
  - sleep: 10s
  - let: {sent: 'calls("kuberay", "put ray")'}
  - revert: ranker
  - wait: {until: 'calls("kuberay", "put ray") > sent'}
  - revert: ranker # between the lower capacity and the status write, which then conflicts
expect: {fail: [serve-config-applied, status-is-true, shift-is-gradual, traffic-within-capacity]}
