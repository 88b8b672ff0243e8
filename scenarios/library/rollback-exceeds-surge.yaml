apiVersion: raysim/v1
kind: Scenario
description: When the status update after a rise of the new cluster's capacity fails, a rollback raises the old cluster too, and the two exceed maxSurgePercent.
manifests: [manifests/ranker-incremental.yaml]
steps:
  - wait: ready
  - replace: {target: rayservice/ranker, from: "ranker:1.0", to: "ranker:1.1"}
  - wait: {until: service.status.activeServiceStatus.targetCapacity == 60}
  - let: {sent: 'calls("kuberay", "put ray")'}
  - wait: {until: 'calls("kuberay", "put ray") > sent'}
  - revert: ranker # between the new capacity and the status write, which then conflicts
expect: {fail: [surge-is-bounded]}
