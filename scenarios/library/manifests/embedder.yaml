# A second service, shaped like the ranker.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: embedder
spec:
  serveConfigV2: |
    applications:
      - name: embedder
        import_path: embedder.serve:app
        route_prefix: /
        deployments:
          - name: Embedder
            num_replicas: 2
            max_ongoing_requests: 50
            user_config:
              threshold: 1
            ray_actor_options:
              num_cpus: 1
  rayClusterConfig:
    rayVersion: "2.52.1"
    headGroupSpec:
      rayStartParams:
        num-cpus: "0" # keeps replicas off the head
      template:
        spec:
          containers:
            - name: ray-head
              image: registry.example.com/embedder:1.0
              ports:
                - {containerPort: 6379, name: gcs-server}
                - {containerPort: 8265, name: dashboard}
                - {containerPort: 8000, name: serve}
              resources:
                requests: {cpu: "1", memory: 4Gi}
                limits: {cpu: "1", memory: 4Gi}
    workerGroupSpecs:
      - groupName: workers
        replicas: 2
        minReplicas: 2
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: ray-worker
                image: registry.example.com/embedder:1.0
                resources:
                  requests: {cpu: "1", memory: 4Gi}
                  limits: {cpu: "1", memory: 4Gi}
