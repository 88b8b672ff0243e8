apiVersion: raysim/v1
kind: Scenario
description: With Services made before any cluster is ready, the address exists within seconds, though nothing answers there yet.
source: "KubeRay PR #2867"
operator: {release: v1.8.0, overrides: [overrides/early_services.go]}
manifests: [manifests/ranker.yaml]
steps:
  - wait: {until: present("service/ranker-serve-svc")}
  - assert: now < duration("3s")
  - let: {address: object("service/ranker-serve-svc").spec.clusterIP}
  - sleep: 30s
  - assert: object("service/ranker-serve-svc").spec.selector["ray.io/cluster"] == "" && request(service, "/").status == 0
  - wait: ready
  - assert: object("service/ranker-serve-svc").spec.clusterIP == address && request(service, "/").status == 200
  - rollout: ranker
