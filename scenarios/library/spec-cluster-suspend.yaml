apiVersion: raysim/v1
kind: Scenario
description: Suspending a RayCluster, by hand or for being idle, deletes its pods and says so; resuming brings them back.
manifests: [manifests/lab.yaml]
steps:
  - wait: settled
  - patch: {target: raycluster/lab, merge: {spec: {suspend: true}}}
  - wait: {until: 'condition(object("raycluster/lab"), "RayClusterSuspending")', timeout: 5s}
  - wait: {until: 'condition(object("raycluster/lab"), "RayClusterSuspended")', timeout: 20s}
  - assert: 'size(objects("pod")) == 0'
  - sleep: 5s
  - assert: '["HeadPodReady False HeadPodNotFound", "RayClusterProvisioned False RayClusterPodsProvisioning", "RayClusterSuspended True RayClusterSuspended", "RayClusterSuspending False RayClusterSuspending"].all(c, c in object("raycluster/lab").status.conditions.map(c, c.type + " " + c.status + " " + c.reason))'
  - assert: 'object("raycluster/lab").status.state == "suspended" && object("raycluster/lab").status.head == {"serviceName": "lab-head-svc"} && size(objects("pod")) == 0'
  - patch: {target: raycluster/lab, merge: {spec: {suspend: false}}}
  - wait: {until: 'object("raycluster/lab").status.state == "ready"', timeout: 1m}
  - assert: 'size(objects("pod")) == 3 && !condition(object("raycluster/lab"), "RayClusterSuspended")'
  - patch: {target: raycluster/lab, merge: {spec: {idleSuspend: true}}}
  - wait: {until: '"RayClusterSuspended True RayClusterIdleSuspended" in object("raycluster/lab").status.conditions.map(c, c.type + " " + c.status + " " + c.reason)', timeout: 20s}
  - assert: 'size(objects("pod")) == 0 && calls("kuberay", "create pods") == 6'
checks: {require: [quiet-at-rest]}
