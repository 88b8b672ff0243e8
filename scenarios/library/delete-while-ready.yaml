apiVersion: raysim/v1
kind: Scenario
description: A service that is deleted stays until its cluster has gone, and leaves nothing behind.
manifests: [manifests/ranker.yaml]
steps:
  - wait: settled
  - let: {cluster: 'service.status.activeServiceStatus.rayClusterName'}
  - patch: {target: "raycluster/${cluster}", merge: {metadata: {finalizers: [example.com/hold]}}}
  - delete: rayservice/ranker
  - sleep: 10s
  - assert: 'present("rayservice/ranker") && has(object("raycluster/" + cluster).metadata.deletionTimestamp)'
  - let: {last: 'objects("pod")[0].metadata.name'}
  - delete: pod/${last}
  - sleep: 10s
  - assert: 'size(objects("pod")) == 2' # a cluster that is being deleted gets no new pod
  - patch: {target: "raycluster/${cluster}", merge: {metadata: {finalizers: null}}}
  - wait: {until: '!present("rayservice/ranker") && size(objects("raycluster") + objects("pod") + objects("service")) == 0', timeout: 20s}
