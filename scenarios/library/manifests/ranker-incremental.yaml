# The ranker with five replicas, upgraded step by step behind a Gateway that KubeRay creates.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: ranker
spec:
  upgradeStrategy:
    type: NewClusterWithIncrementalUpgrade
    clusterUpgradeOptions:
      gatewayClassName: mesh
      stepSizePercent: 10
      intervalSeconds: 10
      maxSurgePercent: 20
  serveConfigV2: |
    applications:
      - name: ranker
        import_path: ranker.serve:app
        route_prefix: /
        deployments:
          - name: Ranker
            num_replicas: 5
            max_ongoing_requests: 50
            user_config:
              threshold: 1
            ray_actor_options:
              num_cpus: 1
  rayClusterConfig:
    rayVersion: "2.52.1"
    enableInTreeAutoscaling: true # incremental upgrades require it
    headGroupSpec:
      rayStartParams:
        num-cpus: "0" # keeps replicas off the head
      template:
        spec:
          containers:
            - name: ray-head
              image: registry.example.com/ranker:1.0
              ports:
                - {containerPort: 6379, name: gcs-server}
                - {containerPort: 8265, name: dashboard}
                - {containerPort: 8000, name: serve}
              resources:
                requests: {cpu: "1", memory: 4Gi}
                limits: {cpu: "1", memory: 4Gi}
    workerGroupSpecs:
      - groupName: workers
        minReplicas: 0
        maxReplicas: 5
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: ray-worker
                image: registry.example.com/ranker:1.0
                resources:
                  requests: {cpu: "1", memory: 4Gi}
                  limits: {cpu: "1", memory: 4Gi}
