# What the API differential test writes. Each edit is a merge patch, valid or not, to the base or to a stored object.
- plural: rayservices
  versions: [ray.io/v1, ray.io/v1, ray.io/v1, ray.io/v1alpha1]
  base:
    kind: RayService
    spec:
      serveConfigV2: "applications: []"
      rayClusterConfig:
        headGroupSpec: &head
          rayStartParams: {}
          template: &template
            spec:
              containers: [{name: ray, image: "ray:2.50", ports: [{name: serve, containerPort: 8000}]}]
        workerGroupSpecs:
        - {groupName: small, minReplicas: 0, maxReplicas: 3, rayStartParams: {}, template: *template}
  edits:
  - spec: {serveConfigV2: "applications: [{name: a}]"}
  - spec: {serveConfigV2: null}
  - spec: {serveConfigV2: 7}
  - spec: {upgradeStrategy: {type: NewCluster}}
  - spec: {upgradeStrategy: {type: NewClusterWithIncrementalUpgrade, clusterUpgradeOptions: {gatewayClassName: istio, stepSizePercent: 10, intervalSeconds: 5}}}
  - spec: {upgradeStrategy: {clusterUpgradeOptions: {stepSizePercent: 10, intervalSeconds: 5}}}
  - spec: {upgradeStrategy: null}
  - spec: {managedBy: ray.io/kuberay-operator}
  - spec: {managedBy: kueue.x-k8s.io/multikueue}
  - spec: {managedBy: nobody}
  - spec: {rayClusterDeletionDelaySeconds: -1}
  - spec: {rayClusterDeletionDelaySeconds: 30}
  - spec: {misspelt: 1, rayClusterConfig: {alsoMisspelt: {deep: true}}}
  - spec: {rayClusterConfig: {rayVersion: "2.51", enableInTreeAutoscaling: true}}
  - spec: {rayClusterConfig: {autoscalerOptions: {upscalingMode: Sideways}}}
  - spec: {rayClusterConfig: {headGroupSpec: {template: null}}}
  - spec: {rayClusterConfig: {workerGroupSpecs: [{groupName: big, replicas: 2, priority: 3, rayStartParams: {}, template: *template}]}}
  - spec: {rayClusterConfig: {workerGroupSpecs: [{replicas: two}]}}
  statuses:
  - {serviceStatus: Running, observedGeneration: 1}
  - {lastUpdateTime: "2026-01-01T00:00:01Z"}
  - {lastUpdateTime: "2026-01-01T00:00:03Z"}
  - {lastUpdateTime: yesterday}
  - {numServeEndpoints: many}
  - {activeServiceStatus: {rayClusterName: blue, targetCapacity: 100, trafficRoutedPercent: 50}}
  - {conditions: [&ready {type: Ready, status: "True", reason: Up, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]}
  - {conditions: [*ready, *ready]}
  - {conditions: [{type: Ready, status: Perhaps}]}
  - {invented: true}

- plural: rayclusters
  versions: [ray.io/v1, ray.io/v1, ray.io/v1alpha1]
  base:
    kind: RayCluster
    spec: {headGroupSpec: *head}
  edits:
  - spec: {suspend: true}
  - spec: {suspend: null}
  - spec: {managedBy: ray.io/kuberay-operator}
  - spec: {managedBy: nobody}
  - spec: {authOptions: {mode: token}}
  - spec: {gcsFaultToleranceOptions: {redisAddress: "redis:6379"}}
  - spec: {headGroupSpec: {template: {metadata: {labels: {a: b}, creationTimestamp: null}}}}
  - spec: {headGroupSpec: {template: {spec: {containers: [{name: ray, ports: [{containerPort: 1}, {containerPort: 1}]}]}}}}
  - spec: {headGroupSpec: {template: {spec: {containers: [{name: ray, resources: {limits: {cpu: 1, memory: 1Gi}}}]}}}}
  - spec: {headGroupSpec: {template: {spec: {containers: [{name: ray, resources: {limits: {memory: lots}}}]}}}}
  - spec: {workerGroupSpecs: [{groupName: a, rayStartParams: {}, template: *template}]}
  - spec: {workerGroupSpecs: [{groupName: a, replicas: 4, scaleStrategy: {workersToDelete: [w]}, rayStartParams: {}, template: *template}]}
  - spec: {workerGroupSpecs: null}
  statuses:
  - {state: ready, readyWorkerReplicas: 2}
  - {desiredCPU: "2", head: {podIP: 10.244.0.5}}
  - {desiredCPU: [2]}
  - {conditions: [*ready]}

- plural: gateways
  versions: [gateway.networking.k8s.io/v1, gateway.networking.k8s.io/v1, gateway.networking.k8s.io/v1beta1]
  base:
    kind: Gateway
    spec: {gatewayClassName: istio, listeners: [&http {name: http, port: 80, protocol: HTTP}]}
  edits:
  - spec: {gatewayClassName: traefik}
  - spec: {gatewayClassName: ""}
  - spec: {listeners: []}
  - spec: {listeners: [*http, *http]}
  - spec: {listeners: [*http, {name: other, port: 80, protocol: HTTP}]}
  - spec: {listeners: [*http, {name: other, port: 8080, protocol: HTTP, hostname: "*.example.com", allowedRoutes: {namespaces: {from: All}}}]}
  - spec: {listeners: [{name: http, port: 99999, protocol: HTTP}]}
  - spec: {listeners: [{name: http, port: 80, protocol: HTTP, tls: {mode: Passthrough}}]}
  - spec: {addresses: [{value: 192.0.2.1}]}
  statuses:
  - {conditions: [*ready]}
  - {addresses: [{value: 192.0.2.7}]}
  - {listeners: [{name: http, attachedRoutes: 1, supportedKinds: [{kind: HTTPRoute}], conditions: [*ready]}]}
  - {listeners: [{name: http}]}

- plural: httproutes
  versions: [gateway.networking.k8s.io/v1]
  base:
    kind: HTTPRoute
    spec: {parentRefs: [{name: front}]}
  edits:
  - spec: {rules: [{backendRefs: [{name: blue, port: 8000, weight: 100}]}]}
  - spec: {rules: [{backendRefs: [{name: blue, port: 8000, weight: 70}, {name: green, port: 8000, weight: 30}]}]}
  - spec: {rules: [{backendRefs: [{name: blue, port: 8000, weight: -5}]}]}
  - spec: {rules: [{backendRefs: [{name: blue}]}]}
  - spec: {rules: [{matches: [{path: {value: no-slash}}]}]}
  - spec: {rules: [{matches: [{path: {type: Exact, value: /a}}], retry: {attempts: 2}}]}
  - spec: {rules: null}
  - spec: {hostnames: [ray.example.com]}
  - spec: {hostnames: [Not A Host]}
  - spec: {parentRefs: [{name: front}, {name: front}]}
  statuses:
  - {parents: [{parentRef: {name: front}, controllerName: example.com/gateway, conditions: [*ready]}]}
  - {parents: []}
  - {parents: [{controllerName: bad}]}

- plural: pods
  versions: [v1]
  base:
    kind: Pod
    spec:
      containers: [&main {name: main, image: "ray:2.50"}]
  edits:
  - spec: {nodeName: node-1}
  - spec: {nodeName: node-1, terminationGracePeriodSeconds: 600}
  - spec: {containers: [{name: main, image: ray}]}
  - spec: {containers: [{name: main}]}
  - spec: {containers: [*main, *main]}
  - spec: {containers: [{name: Main_1, image: ray}]}
  - spec: {containers: [{name: main, image: ray, ports: [{name: a, containerPort: 1}, {name: a, containerPort: 2}]}]}
  - spec: {containers: [{name: main, image: ray, ports: [{name: much-too-long-a-port-name, containerPort: 70000}]}]}
  - spec: {containers: [{name: main, image: ray, resources: {limits: {cpu: 1, memory: 1024Mi}}}]}
  - spec: {containers: [{name: main, image: ray, resources: {limits: {cpu: 1}, requests: {cpu: 2}}}]}
  - spec: {containers: [{name: main, image: ray, resources: {limits: {nvidia.com/gpu: 2}, requests: {nvidia.com/gpu: 1}}}]}
  - spec: {containers: [{name: main, image: ray, resources: {requests: {nvidia.com/gpu: 1, cpu: 500m}}}]}
  - spec: {containers: [{name: main, image: ray, resources: {limits: {gpu: 1}}}]}
  - spec: {containers: [{name: main, image: ray, volumeMounts: [{name: logs, mountPath: /tmp/ray}]}]}
  - spec: {volumes: [{name: logs}, {name: token, secret: {secretName: token}}]}
  - spec: {containers: [{name: main, image: ray, readinessProbe: {httpGet: {port: 8000}}, env: [{name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]}]}
  - spec: {containers: [{name: main, image: ray, livenessProbe: {successThreshold: 2}}]}
  - spec: {initContainers: [{name: wait, image: "busybox:latest"}], serviceAccountName: ray}
  - spec: {restartPolicy: Sometimes}
  - spec: {restartPolicy: Never, misspelt: true}
  - spec: {tolerations: [{operator: Exists}]}
  - spec: {containers: 3}
  statuses:
  - {phase: Running, podIP: 10.244.0.9}
  - {phase: Failed, reason: Evicted}
  - {conditions: [{type: Ready, status: "True"}]}
  - {conditions: [{type: Ready, status: "False"}]}

- plural: services
  versions: [v1]
  base:
    kind: Service
    spec: {selector: {app: ray}, ports: [&serve {name: serve, port: 8000}]}
  edits:
  - spec: {selector: {app: other}}
  - spec: {selector: {app: "not a label"}}
  - spec: {ports: null}
  - spec: {ports: [*serve, {name: dashboard, port: 8265, targetPort: dashboard, appProtocol: http}]}
  - spec: {ports: [*serve, {name: serve, port: 8001}]}
  - spec: {ports: [*serve, {port: 8001}]}
  - spec: {ports: [{name: serve, port: 70000}]}
  - spec: {clusterIP: None, publishNotReadyAddresses: true}
  - spec: {clusterIP: null, clusterIPs: null}
  - spec: {type: NodePort}
  - spec: {type: LoadBalancer}
  - spec: {type: ClusterIP}
  - spec: {type: Sideways}
  statuses:
  - {conditions: [*ready]}

- plural: secrets
  versions: [v1]
  base: {kind: Secret, data: {token: c2VjcmV0}}
  edits:
  - {stringData: {token: plain}}
  - {data: {token: "not base64!"}}
  - {data: {"bad key": c2VjcmV0}}
  - {data: null}
  - {type: example.com/other}

- plural: configmaps
  versions: [v1]
  base: {kind: ConfigMap, data: {a: "1"}}
  edits:
  - {data: {a: "2"}}
  - {data: {b: "<&>"}}
  - {data: {a: null}}
  - {data: {a: 3}}
  - {immutable: true}

- plural: jobs
  versions: [batch/v1]
  base:
    kind: Job
    spec: {template: {spec: {restartPolicy: Never, containers: [*main]}}}
  edits:
  - spec: {backoffLimit: 0}
  - spec: {parallelism: 2}
  - spec: {template: {spec: {restartPolicy: Always}}}
  - spec: {template: {metadata: {labels: {role: cleanup}}}}

- plural: leases
  versions: [coordination.k8s.io/v1]
  base: {kind: Lease, spec: {holderIdentity: a}}
  edits:
  - spec: {holderIdentity: b}
  - spec: {renewTime: "2026-01-01T00:00:02.000000Z"}
