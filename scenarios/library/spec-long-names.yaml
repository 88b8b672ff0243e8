apiVersion: raysim/v1
kind: Scenario
description: The longest name that KubeRay takes still gives valid names to all that it creates.
params: {name: a-service-whose-name-is-as-long-as-kuberay-lets}
manifests:
  apiVersion: ray.io/v1
  kind: RayService
  metadata: {name: "${name}"}
  spec:
    serveConfigV2: "applications: [{name: echo, import_path: echo:app}]"
    rayClusterConfig:
      rayVersion: "2.52.1"
      authOptions: {mode: token}
      gcsFaultToleranceOptions: {redisAddress: "redis:6379"}
      headGroupSpec: {enableIngress: true, template: {spec: {containers: [{name: ray, image: "registry.example.com/echo:1"}]}}}
      workerGroupSpecs:
        - {groupName: a-group-with-a-long-name, replicas: 1, minReplicas: 1, maxReplicas: 1, template: {spec: {containers: [{name: ray, image: "registry.example.com/echo:1"}]}}}
steps:
  - wait: settled
  - assert: 'objects("pod").all(p, p.metadata.name.matches("^${name}-..-(head|worker)-.{5}$"))'
  - assert: '(objects("secret") + objects("ingress")).map(o, size(o.metadata.name)) == [50, 50]'
  - delete: rayservice/${name}
  - wait: {until: 'size(objects("job")) == 1', timeout: 1m}
  - wait: {until: 'size(objects("rayservice")) == 0', timeout: 1m}
