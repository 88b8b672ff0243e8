apiVersion: raysim/v1
kind: Scenario
description: With proxy_location HeadOnly and excludeHeadPodFromServeSvc, the serve Service has no endpoint and the service is never ready.
source: "KubeRay #2552, #4994, PR #4997"
manifests: [manifests/ranker.yaml]
steps:
  - replace: {target: rayservice/ranker, from: "applications:", to: "proxy_location: HeadOnly\napplications:"}
  - patch: {target: rayservice/ranker, merge: {spec: {excludeHeadPodFromServeSvc: true}}}
  - wait: ready
settleTimeout: 2m
expect: {fail: [upgrade-completes]}
