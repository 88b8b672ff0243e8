apiVersion: raysim/v1
kind: Scenario
description: The operator's configuration file adds sidecars, labels, annotations and variables, and a template's own values win.
operator:
  config: |
    apiVersion: config.ray.io/v1alpha1
    kind: Configuration
    headSidecarContainers: [{name: head-logs, image: "registry.example.com/logs:1"}]
    workerSidecarContainers: [{name: worker-logs, image: "registry.example.com/logs:1"}]
    defaultPodLabels: {team: platform}
    defaultPodAnnotations: {example.com/owner: platform}
    defaultContainerEnvs: [{name: TEAM, value: platform}]
params:
  template:
    metadata: {labels: {team: own}, annotations: {example.com/owner: own}}
    spec: {containers: [{name: ray, image: "registry.example.com/lab:1.0", env: [{name: TEAM, value: own}]}]}
manifests:
  - manifests/lab.yaml
  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata: {name: own}
    spec:
      headGroupSpec: {template: "${template}"}
      workerGroupSpecs: [{groupName: workers, replicas: 1, minReplicas: 1, maxReplicas: 1, template: "${template}"}]
steps:
  - wait: settled
  - assert: 'size(objects("pod")) == 5 && objects("pod").all(p, p.spec.containers.map(c, c.name)[1] == p.metadata.labels["ray.io/node-type"] + "-logs")'
  - assert: 'objects("pod").all(p, p.metadata.labels.team == (p.metadata.name.startsWith("own") ? "own" : "platform"))'
  - assert: 'objects("pod").all(p, p.metadata.annotations["example.com/owner"] == p.metadata.labels.team)'
  - assert: 'objects("pod").all(p, p.spec.containers[0].env.filter(e, e.name == "TEAM").map(e, e.value) == [p.metadata.labels.team])'
checks: {require: [quiet-at-rest]}
