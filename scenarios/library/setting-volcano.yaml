apiVersion: raysim/v1
kind: Scenario
description: With --enable-batch-scheduler, a cluster gets a Volcano PodGroup that follows its size, and every pod joins it.
operator:
  args: [--enable-batch-scheduler]
manifests:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: podgroups.scheduling.volcano.sh}
    spec:
      group: scheduling.volcano.sh
      scope: Namespaced
      names: {kind: PodGroup, plural: podgroups}
      versions: [{name: v1beta1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
  - manifests/lab.yaml
steps:
  - patch: {target: raycluster/lab, merge: {metadata: {labels: {volcano.sh/queue-name: research}}}}
  - wait: settled
  - assert: 'objects("podgroup").map(g, [g.spec.queue, g.spec.minMember]) == [["research", 3]]'
  - assert: 'size(objects("pod")) == 3 && objects("pod").all(p, p.spec.schedulerName == "volcano" && p.metadata.annotations["scheduling.k8s.io/group-name"] == "ray-lab-pg")'
  - patch: {target: raycluster/lab, json: [{op: replace, path: /spec/workerGroupSpecs/0/replicas, value: 3}]}
  - wait: settled
  - assert: 'object("podgroup/ray-lab-pg").spec.minMember == 4'
checks: {accept: [other-scheduler]}
