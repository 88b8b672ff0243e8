# A language model with four replicas of two GPUs each, one replica to a worker: eight GPUs in all.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: chat
spec:
  serveConfigV2: |
    applications:
      - name: chat
        import_path: ray.serve.llm:build_openai_app
        route_prefix: /
        args:
          llm_configs:
            - model_loading_config:
                model_id: chat-32b
                model_source: s3://models.example.com/chat-32b
              engine_kwargs:
                tensor_parallel_size: 2
                max_model_len: 8192
              deployment_config:
                autoscaling_config:
                  min_replicas: 4
                  max_replicas: 4
                  target_ongoing_requests: 32
                max_ongoing_requests: 64
  rayClusterConfig:
    rayVersion: "2.52.1"
    enableInTreeAutoscaling: true
    headGroupSpec:
      rayStartParams:
        num-cpus: "0" # keeps replicas off the head
      template:
        spec:
          containers:
            - name: ray-head
              image: registry.example.com/chat:1.0
              ports:
                - {containerPort: 6379, name: gcs-server}
                - {containerPort: 8265, name: dashboard}
                - {containerPort: 8000, name: serve}
              resources:
                requests: {cpu: "2", memory: 8Gi}
                limits: {cpu: "2", memory: 8Gi}
    workerGroupSpecs:
      - groupName: gpu
        minReplicas: 0
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: ray-worker
                image: registry.example.com/chat:1.0
                resources:
                  requests: {cpu: "8", memory: 64Gi, nvidia.com/gpu: "2"}
                  limits: {cpu: "8", memory: 64Gi, nvidia.com/gpu: "2"}
