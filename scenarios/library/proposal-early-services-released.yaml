apiVersion: raysim/v1
kind: Scenario
description: As released, a service has no address until its first cluster runs every application.
source: "KubeRay PR #2867"
manifests: [manifests/ranker.yaml]
steps:
  - wait: {until: present("service/ranker-serve-svc")}
  - assert: now > duration("30s")
  - wait: ready
  - assert: request(service, "/").status == 200
  - rollout: ranker
