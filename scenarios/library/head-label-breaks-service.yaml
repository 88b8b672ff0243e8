apiVersion: raysim/v1
kind: Scenario
description: With app.kubernetes.io/name set on the head's template, the head Service still selects the default value and matches no pod.
source: "KubeRay #1092, #2564, #2648"
manifests: [manifests/ranker.yaml]
steps:
  - patch:
      target: rayservice/ranker
      merge: {spec: {rayClusterConfig: {headGroupSpec: {template: {metadata: {labels: {app.kubernetes.io/name: ranker}}}}}}}
  - wait: ready
  - let: {selector: object("service/ranker-head-svc").spec.selector}
  - assert: objects("pod").exists(p, selector.all(key, p.metadata.labels[?key].orValue("") == selector[key]))
expect: {fail: [assertions]}
