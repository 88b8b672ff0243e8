# A RayCluster with no RayService, as a notebook user would start one.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: lab
spec:
  rayVersion: "2.52.1"
  headGroupSpec:
    rayStartParams: {}
    template:
      spec:
        containers:
          - name: ray-head
            image: registry.example.com/lab:1.0
            ports:
              - {containerPort: 6379, name: gcs-server}
              - {containerPort: 8265, name: dashboard}
              - {containerPort: 10001, name: client}
            resources:
              limits: {cpu: "1", memory: 4Gi}
  workerGroupSpecs:
    - groupName: workers
      replicas: 1
      minReplicas: 1
      maxReplicas: 1
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: ray-worker
              image: registry.example.com/lab:1.0
              resources:
                limits: {cpu: "1", memory: 4Gi}
