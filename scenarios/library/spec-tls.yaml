apiVersion: raysim/v1
kind: Scenario
description: With tlsOptions, KubeRay asks cert-manager for certificates, creates no pod until they are issued, and mounts them.
operator: {args: [--feature-gates=RayClusterMTLS=true]}
params:
  # With no status subresource, the steps can answer in cert-manager's place.
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
  keys: {tls.crt: example, tls.key: example, ca.crt: example}
  pods: objects("pod").filter(p, p.metadata.labels["ray.io/cluster"] == "lab")
manifests:
  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: certificates.cert-manager.io}, spec: {group: cert-manager.io, scope: Namespaced, names: {kind: Certificate, plural: certificates}, versions: "${versions}"}}
  - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: issuers.cert-manager.io}, spec: {group: cert-manager.io, scope: Namespaced, names: {kind: Issuer, plural: issuers}, versions: "${versions}"}}
  - {apiVersion: v1, kind: Secret, metadata: {name: ray-head-secret-lab}, stringData: "${keys}"}
  - {apiVersion: v1, kind: Secret, metadata: {name: ray-worker-secret-lab}, stringData: "${keys}"}
  - {apiVersion: ray.io/v1, kind: RayCluster, metadata: {name: plain}, spec: {tlsOptions: {enabled: false}, headGroupSpec: {template: {spec: {containers: [{name: ray, image: "registry.example.com/lab:1.0"}]}}}}}
  - manifests/lab.yaml
steps:
  - patch: {target: raycluster/lab, merge: {spec: {tlsOptions: {enabled: true}, enableInTreeAutoscaling: true}}}
  - patch:
      target: raycluster/lab
      json:
        - {op: add, path: /spec/workerGroupSpecs/0/template/spec/initContainers, value: [{name: setup, image: "registry.example.com/setup:1"}]}
        - {op: add, path: /spec/workerGroupSpecs/0/template/spec/volumes, value: [{name: scratch, emptyDir: {}}]}
        - {op: add, path: /spec/workerGroupSpecs/0/template/spec/containers/0/volumeMounts, value: [{name: scratch, mountPath: /scratch}]}
  - sleep: 5s
  - assert: 'size(objects("certificate")) == 3 && size(objects("issuer")) == 2 && size(${pods}) == 0'
  - patch: {target: certificate/ray-head-cert-lab, merge: {status: {conditions: [{type: Ready, status: "True", observedGeneration: 2}]}}}
  - patch: {target: certificate/ray-worker-cert-lab, merge: {status: {conditions: [{type: Ready, status: "True", observedGeneration: 2}]}}}
  - patch: {target: secret/ray-worker-secret-lab, merge: {data: {ca.crt: null}}}
  - sleep: 10s
  - assert: 'size(${pods}) == 0'
  - patch: {target: secret/ray-worker-secret-lab, merge: {stringData: {ca.crt: example}}}
  - wait: {until: 'size(${pods}) == 3', timeout: 30s}
  - assert: '${pods}.all(p, p.spec.volumes.filter(v, has(v.secret)).map(v, v.secret.secretName) == ["ray-" + p.metadata.labels["ray.io/node-type"] + "-secret-lab"])'
  - assert: '${pods}.all(p, p.spec.initContainers[0].name == "wait-for-tls-ip-san")'
  - let: {containers: '${pods}.map(p, p.spec.containers + p.spec.initContainers).flatten()'}
  - assert: 'containers.all(c, size(c.?volumeMounts.orValue([]).filter(m, m.name == "ray-tls" && m.readOnly)) == (c.name == "setup" ? 0 : 1))'
  - assert: 'containers.all(c, size(c.?env.orValue([]).filter(e, e.name.contains("_TLS"))) == (c.name in ["setup", "wait-for-tls-ip-san"] ? 0 : 4))'
  - assert: 'objects("pod").exists(p, p.metadata.name.startsWith("plain") && !has(p.spec.initContainers))'
  - delete: raycluster/lab # each new pod's address needs a new certificate
  - wait: {until: 'size(objects("certificate") + objects("issuer")) == 0', timeout: 1m}
checks:
  accept: [ray-feature, init-container]
  ignore: [foreign-objects-untouched] # KubeRay adopts the Secrets, which cert-manager would have made
