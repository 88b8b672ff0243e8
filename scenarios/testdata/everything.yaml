apiVersion: raysim/v1
kind: Scenario
description: Uses every step and every written form.
seed: 0
params:
  rate: 20
  tag: 1.10
  image: ranker:${tag}
  pause: 90s
operator:
  release: v1.5.1
  args: [--reconcile-concurrency=2]
  env: {ENABLE_ZERO_DOWNTIME: false, EMPTY: ""}
crds: {release: v1.5.1, gatewayAPI: none}
addons:
  - {name: dashboard-exposure, behavior: original, oauth: false}
fieldValidation: Strict
cluster:
  platform: openshift
  nodes:
    - name: gpu
      count: 0
      resources: {cpu: 0.5, memory: 32Gi, nvidia.com/gpu: 1}
      labels: {spot: true}
      taints: []
  gatewayClasses: [{name: edge, profile: contour-static, gateway: infra/shared}]
timing:
  podStart: 1m
  kubeProxy: {min: 0, max: 2s}
serve:
  - {service: demo, replicas: 2, resources: {GPU: 0.5}, replicaStart: {min: 1m, max: 2m}}
manifests:
  - apiVersion: ray.io/v1
    kind: RayService
    metadata: {name: demo}
    spec:
      image: ${image}
      command: echo $HOME ${UNDECLARED} $${tag}
      serveConfigV2: |
        chat_template: "{% for m in messages %}{{ m.content }}{% endfor %}"
traffic:
  - {service: demo, rps: ${rate}, keepAlive: yes}
  - {rps: [{rps: 0, for: 1m}, {rps: 2.5}], latency: 2m, timeout: 10m, via: service}
steps:
  - wait: ready
  - let: {old: service.status.activeServiceStatus.rayClusterName, count: size(objects("pod")), took: now}
  - sleep: ${pause}
  - sleep: ${took}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "of-${old}"}, size: ${count}}
  - patch: {target: rayservice/demo, merge: {spec: {replicas: ${count}, suspend: on, gone: null}}}
  - patch:
      target: raycluster/${old}
      json: [{op: add, path: /metadata/labels/a~1b, value: "${count} pods"}]
  - replace: {target: rayservice/demo, from: 1.10, to: ""}
  - rollout: demo
  - revert: default/demo
  - wait: {until: 'present("raycluster/${old}")', timeout: 5m}
  - delete: raycluster/${old}
  - operator: {release: v1.8.0, args: []}
  - operator: {}
  - crds: {release: current}
  - fault: {kind: pod-kill, service: demo, cluster: active, role: head, for: 2m}
  - fault: {kind: api-errors, controller: dashboard-exposure, verbs: [create, update], count: ${count}, for: ${took}}
  - assert: size(objects("pod")) == ${count}
checks:
  ignore: [quiet-at-rest]
  require: [few-pods]
  maxFailedRequests: 0
  maxErrorRate: 0.01
  maxOutage: 5s
  custom:
    - {name: few-pods, finally: size(objects("pod")) <= count}
expect: {fail: [no-dropped-requests]}
