apiVersion: raysim/v1
kind: Scenario
description: With excludeHeadPodFromServeSvc, KubeRay moves the serve Service to the new cluster before any of its workers is ready.
manifests: [manifests/ranker.yaml]
steps:
  - patch: {target: rayservice/ranker, merge: {spec: {excludeHeadPodFromServeSvc: true}}}
  - wait: ready
  - rollout: ranker
expect: {fail: [no-dropped-requests]}
