# In the form that kubectl get -o yaml prints.
apiVersion: v1
kind: List
metadata: {resourceVersion: ""}
items:
  - apiVersion: ray.io/v1
    kind: RayService
    metadata:
      name: chat
      namespace: ml
      uid: 0b6f5c1e-0000-4000-8000-000000000001
      resourceVersion: "8812"
      generation: 7
      creationTimestamp: "2026-03-01T10:00:00Z"
      finalizers: [example.com/backup]
      annotations:
        kubectl.kubernetes.io/last-applied-configuration: '{"kind":"RayService"}'
      ownerReferences:
        - {apiVersion: v1, kind: ConfigMap, name: release, uid: 0b6f5c1e-0000-4000-8000-000000000002}
    spec:
      upgradeStrategy:
        type: NewClusterWithIncrementalUpgrade
        clusterUpgradeOptions: {gatewayClassName: eg, stepSizePercent: 50, intervalSeconds: 10, maxSurgePercent: 100}
      serveConfigV2: |
        applications:
          - name: chat
            import_path: chat:app
            route_prefix: /chat
            deployments:
              - {name: Chat, num_replicas: 1, ray_actor_options: {num_gpus: 1}}
      rayClusterConfig:
        enableInTreeAutoscaling: true
        headGroupSpec:
          rayStartParams: {num-cpus: "0"}
          template:
            metadata: {creationTimestamp: null}
            spec:
              containers:
                - name: head
                  image: example.com/chat:1
                  env: [{name: STREAM, value: "on"}, {name: CACHE, value: "${HOME}/cache"}]
                  ports: [{name: serve, containerPort: 8000, protocol: TCP}, {name: dashboard, containerPort: 8265, protocol: TCP}]
        workerGroupSpecs:
          - groupName: gpu
            replicas: 1
            minReplicas: 1
            maxReplicas: 2
            numOfHosts: 1
            priority: 0
            template:
              spec:
                nodeSelector: {pool: gpu}
                tolerations: [{key: nvidia.com/gpu, operator: Exists}]
                containers:
                  - {name: worker, image: "example.com/chat:1", resources: {limits: {cpu: "2", nvidia.com/gpu: "1"}}}
    status:
      activeServiceStatus: {rayClusterName: chat-live1}
  - apiVersion: ray.io/v1
    kind: RayCluster
    metadata:
      name: chat-live1
      namespace: ml
      ownerReferences: &chat
        - {apiVersion: ray.io/v1, kind: RayService, name: chat, uid: 0b6f5c1e-0000-4000-8000-000000000001, controller: true}
    spec: {}
  - apiVersion: gateway.networking.k8s.io/v1
    kind: Gateway
    metadata: {name: chat-gateway, namespace: ml, ownerReferences: *chat}
    spec:
      gatewayClassName: eg
      listeners: [{name: http, port: 80, protocol: HTTP}]
  - apiVersion: gateway.networking.k8s.io/v1
    kind: GatewayClass
    metadata:
      name: eg
      resourceVersion: "40"
      finalizers: [gateway-exists-finalizer.gateway.networking.k8s.io]
    spec: {controllerName: gateway.envoyproxy.io/gatewayclass-controller}
  - apiVersion: v1
    kind: Node
    metadata:
      name: system.ec2.internal
      labels: {kubernetes.io/hostname: system.ec2.internal, spot: "no"}
    status:
      capacity: {cpu: "8", memory: 32Gi, pods: "110", hugepages-1Gi: "0"}
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-a
      labels: {kubernetes.io/hostname: gpu-a, pool: gpu}
    spec: &tainted
      taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
    status: &gpu
      capacity: {cpu: "8", nvidia.com/gpu: "2"}
      allocatable: {cpu: 7910m, nvidia.com/gpu: "1"}
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-b
      labels: {kubernetes.io/hostname: gpu-b, pool: gpu}
    spec: *tainted
    status: *gpu
  - apiVersion: v1
    kind: Node
    metadata:
      name: gpu-c
      labels: {kubernetes.io/hostname: gpu-c, pool: gpu}
    spec: {unschedulable: true}
    status: *gpu
