apiVersion: raysim/v1
kind: Scenario
description: A group's labelRefs are refused until the operator has its feature gate and webhooks, and a worker that missed its labels is replaced if its node has them.
operator: {args: [--feature-gates=NodeLabelDelivery=true, "--allowed-node-labels=topology.kubernetes.io/zone,example.com/rack"]}
manifests: [manifests/lab.yaml]
cluster:
  nodes: [{name: cpu, count: 4, resources: {cpu: 16, memory: 32Gi}, labels: {topology.kubernetes.io/zone: north, example.com/row: "1"}}]
steps:
  - patch:
      target: raycluster/lab
      json:
        - {op: replace, path: /spec/workerGroupSpecs/0/replicas, value: 1}
        # This stands in for the webhook, which is not called here.
        - {op: add, path: /spec/workerGroupSpecs/0/template/spec/containers/0/env, value: [{name: RAY_NODE_LABELS_JSON, value: ""}]}
        - {op: copy, from: /spec/workerGroupSpecs/0, path: /spec/workerGroupSpecs/1}
        - {op: copy, from: /spec/workerGroupSpecs/0, path: /spec/workerGroupSpecs/2}
        - {op: copy, from: /spec/workerGroupSpecs/0, path: /spec/workerGroupSpecs/3}
        - {op: replace, path: /spec/workerGroupSpecs/1/groupName, value: absent}
        - {op: replace, path: /spec/workerGroupSpecs/2/groupName, value: forbidden}
        - {op: replace, path: /spec/workerGroupSpecs/3/groupName, value: plain}
        - {op: add, path: /spec/workerGroupSpecs/0/labelRefs, value: [{name: zone, valueFrom: {nodeRef: {fieldPath: "metadata.labels['topology.kubernetes.io/zone']"}}}]}
        - {op: add, path: /spec/workerGroupSpecs/1/labelRefs, value: [{name: rack, valueFrom: {nodeRef: {fieldPath: "metadata.labels['example.com/rack']"}}}]}
        - {op: add, path: /spec/workerGroupSpecs/2/labelRefs, value: [{name: row, valueFrom: {nodeRef: {fieldPath: "metadata.labels['example.com/row']"}}}]}
  - sleep: 10s
  - assert: 'size(objects("pod")) == 0'
  - operator: {env: {ENABLE_WEBHOOKS: true}}
  - wait: {until: 'size(objects("pod")) == 5', timeout: 20s}
  - let: {before: 'objects("pod").map(p, p.metadata.name)'}
  - wait: settled
  - assert: 'before.all(name, present("pod/" + name))'
  - fault: {kind: container-crash, role: worker, group: workers}
  - fault: {kind: container-crash, role: worker, group: absent}
  - fault: {kind: container-crash, role: worker, group: forbidden}
  - fault: {kind: container-crash, role: worker, group: plain}
  - wait: settled
  - assert: 'before.filter(name, !present("pod/" + name)).map(name, name.split("-")[1]) == ["workers"]'
checks: {ignore: [spec-accepted], accept: [ray-feature, node-label, ray-setting]} # the spec is refused on purpose
