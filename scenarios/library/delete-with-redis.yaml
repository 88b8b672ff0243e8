apiVersion: raysim/v1
kind: Scenario
description: A fault-tolerant service's deletion stops its pods, and then waits for a Job that cleans Redis with the head's login.
manifests:
  - manifests/ranker.yaml
  - {apiVersion: v1, kind: Secret, metadata: {name: redis}, stringData: {password: example}}
steps:
  - patch:
      target: rayservice/ranker
      merge:
        spec:
          rayClusterConfig:
            enableInTreeAutoscaling: true
            gcsFaultToleranceOptions:
              backend: redis
              redisAddress: "redis:6379"
              redisUsername: {value: ray}
              redisPassword: {valueFrom: {secretKeyRef: {name: redis, key: password}}}
  - wait: settled
  - let: {head: 'objects("pod").filter(p, p.metadata.labels["ray.io/group"] == "headgroup")[0]'}
  - let: {uid: 'objects("raycluster")[0].metadata.uid'}
  - assert: 'head.metadata.annotations["ray.io/ft-enabled"] == "true" && head.metadata.annotations["ray.io/external-storage-namespace"] == uid'
  - assert: '["RAY_REDIS_ADDRESS=redis:6379", "REDIS_USERNAME=ray", "RAY_external_storage_namespace=" + uid].all(v, v in head.spec.containers[0].env.map(e, e.name + "=" + e.?value.orValue("")))'
  - assert: 'head.spec.containers[0].env.exists_one(e, e.name == "REDIS_PASSWORD" && e.valueFrom.secretKeyRef.name == "redis")'
  - assert: '["--redis-username=$REDIS_USERNAME", "--redis-password=$REDIS_PASSWORD"].all(flag, head.spec.containers[0].args[0].contains(flag))'
  - assert: '!head.spec.containers[0].env.exists(e, e.name == "RAY_gcs_rpc_server_reconnect_timeout_s")'
  - let: {worker: 'objects("pod").filter(p, p.metadata.labels["ray.io/group"] == "workers")[0].spec.containers[0].env.map(e, e.name + "=" + e.?value.orValue(""))'}
  - assert: '"RAY_gcs_rpc_server_reconnect_timeout_s=600" in worker && !worker.exists(v, v.contains("REDIS"))'
  - delete: rayservice/ranker
  - wait: {until: 'size(objects("job")) == 1', timeout: 1m}
  - assert: 'present("rayservice/ranker") && objects("pod").all(p, p.metadata.labels["ray.io/node-type"] == "redis-cleanup" || p.metadata.labels["ray.io/node-type"] == "worker" && has(p.metadata.deletionTimestamp))'
  - let: {job: 'objects("job")[0].spec.template'}
  - let: {cleaner: 'job.spec.containers[0]'}
  - assert: 'job.metadata.labels["ray.io/node-type"] == "redis-cleanup" && job.spec.restartPolicy == "Never" && size(job.spec.containers) == 1'
  - assert: 'cleaner.args[0].contains("cleanup_redis_storage(") && cleaner.args[0].contains("REDIS_USERNAME") && cleaner.resources.limits.cpu == "200m"'
  - assert: '!has(cleaner.livenessProbe) && !has(cleaner.readinessProbe)'
  - assert: '["RAY_external_storage_namespace=" + uid, "RAY_redis_db_connect_retries=120", "RAY_redis_db_connect_wait_milliseconds=500"].all(v, v in cleaner.env.map(e, e.name + "=" + e.?value.orValue("")))'
  - sleep: 10s
  - assert: 'present("rayservice/ranker")'
  - wait: {until: '!present("rayservice/ranker") && size(objects("raycluster") + objects("pod") + objects("service")) == 0 && size(objects("job")) == 0', timeout: 1m}
checks: {accept: [redis, redis-login]}
