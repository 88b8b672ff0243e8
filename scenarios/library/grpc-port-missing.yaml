apiVersion: raysim/v1
kind: Scenario
description: The serve Service exposes the HTTP port and leaves out the head's serve-grpc port.
source: "KubeRay PR #4558"
operator: {release: v1.5.1}
manifests: [manifests/ranker.yaml]
steps:
  - patch:
      target: rayservice/ranker
      json:
        - op: add
          path: /spec/rayClusterConfig/headGroupSpec/template/spec/containers/0/ports/-
          value: {containerPort: 9000, name: serve-grpc}
  - wait: ready
  - assert: object("service/ranker-serve-svc").spec.ports.exists(p, p.port == 9000)
expect: {fail: [assertions]}
