# Valid objects that use most of what people write. The test spoils one value at a time.
- apiVersion: v1
  kind: Pod
  metadata:
    labels: {app: ranker}
    annotations: {controller.kubernetes.io/pod-deletion-cost: "5", kubernetes.io/ingress-bandwidth: 10M}
  spec:
    restartPolicy: Never
    terminationGracePeriodSeconds: 60
    activeDeadlineSeconds: 600
    hostname: worker
    subdomain: workers
    schedulerName: default-scheduler
    serviceAccountName: ray
    preemptionPolicy: Never
    shareProcessNamespace: true
    hostPID: false
    hostNetwork: false
    os: {name: linux}
    dnsPolicy: None
    dnsConfig: {nameservers: [192.0.2.1], searches: [example.com], options: [{name: ndots, value: "2"}]}
    hostAliases: [{ip: 192.0.2.2, hostnames: [models.example.com]}]
    imagePullSecrets: [{name: pull}]
    nodeSelector: {pool: gpu}
    readinessGates: [{conditionType: example.com/warm}]
    schedulingGates: [{name: example.com/quota}]
    resourceClaims: [{name: gpu, resourceClaimTemplateName: one-gpu}]
    resources: {requests: {cpu: "4", memory: 8Gi}, limits: {cpu: "8", memory: 16Gi}}
    tolerations:
      - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      - {key: spot, operator: Equal, value: "yes", effect: NoExecute, tolerationSeconds: 30}
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - matchExpressions: [{key: zone, operator: In, values: [a]}, {key: gpus, operator: Gt, values: ["1"]}]
              matchFields: [{key: metadata.name, operator: NotIn, values: [node-1]}]
        preferredDuringSchedulingIgnoredDuringExecution: [{weight: 10, preference: {matchExpressions: [{key: spot, operator: In, values: [b]}]}}]
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, namespaces: [ml], labelSelector: {matchLabels: {app: ranker}}, matchLabelKeys: [hash], mismatchLabelKeys: [tenant]}
        preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 5, podAffinityTerm: {topologyKey: zone, labelSelector: {matchExpressions: [{key: app, operator: In, values: [ranker]}]}}}
    topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, minDomains: 2, nodeAffinityPolicy: Honor, nodeTaintsPolicy: Ignore,
         matchLabelKeys: [hash], labelSelector: {matchLabels: {app: ranker}}}
    securityContext:
      runAsUser: 1000
      runAsGroup: 100
      fsGroup: 100
      fsGroupChangePolicy: OnRootMismatch
      supplementalGroups: [44]
      supplementalGroupsPolicy: Merge
      seLinuxChangePolicy: Recursive
      sysctls: [{name: net.core.somaxconn, value: "4096"}]
      seccompProfile: {type: Localhost, localhostProfile: profiles/ray.json}
      appArmorProfile: {type: Localhost, localhostProfile: ray}
    volumes:
      - {name: shm, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
      - {name: token, secret: {secretName: hf, defaultMode: 256, items: [{key: token, path: hf/token, mode: 256}]}}
      - {name: code, configMap: {name: code, defaultMode: 420, items: [{key: app.py, path: app.py, mode: 420}]}}
      - {name: weights, persistentVolumeClaim: {claimName: weights, readOnly: true}}
      - {name: disk, persistentVolumeClaim: {claimName: disk}}
      - {name: cache, hostPath: {path: /mnt/cache, type: DirectoryOrCreate}}
      - {name: shared, nfs: {server: files.example.com, path: /models}}
      - {name: bucket, csi: {driver: gcsfuse.csi.storage.gke.io, volumeAttributes: {bucketName: models}, nodePublishSecretRef: {name: key}}}
      - name: scratch
        ephemeral:
          volumeClaimTemplate:
            metadata: {labels: {app: ranker}}
            spec: {accessModes: [ReadWriteOnce], storageClassName: fast, volumeMode: Filesystem, resources: {requests: {storage: 10Gi}}}
      - name: about
        downwardAPI:
          defaultMode: 420
          items:
            - {path: labels, mode: 420, fieldRef: {fieldPath: metadata.labels}}
            - {path: cpus, resourceFieldRef: {containerName: ray, resource: limits.cpu, divisor: 1m}}
      - name: mixed
        projected:
          defaultMode: 420
          sources:
            - serviceAccountToken: {path: token, audience: sts, expirationSeconds: 3600}
            - secret: {name: hf, items: [{key: token, path: hf, mode: 256}]}
            - configMap: {name: code, items: [{key: app.py, path: app.py}]}
            - downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}
    initContainers:
      - {name: fetch, image: "fetch:1", command: [fetch]}
      - {name: logs, image: "logs:1", restartPolicy: Always, startupProbe: {tcpSocket: {port: 2020}}}
    containers:
      - name: ray
        image: "ray:2"
        imagePullPolicy: IfNotPresent
        workingDir: /home/ray
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: FallbackToLogsOnError
        resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}]
        ports: [{name: serve, containerPort: 8000, protocol: TCP, hostPort: 8000}, {name: metrics, containerPort: 8080, hostPort: 8080}]
        resources:
          requests: {cpu: "2", memory: 4Gi, ephemeral-storage: 1Gi}
          limits: {cpu: "4", memory: 8Gi, nvidia.com/gpu: "1", hugepages-2Mi: 4Mi}
          claims: [{name: gpu}]
        envFrom: [{prefix: APP_, configMapRef: {name: settings}}, {secretRef: {name: keys}}]
        env:
          - {name: PLAIN, value: text}
          - {name: NODE, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}}}
          - {name: APP, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
          - {name: CPUS, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
          - {name: MEMORY, valueFrom: {resourceFieldRef: {containerName: ray, resource: requests.memory, divisor: 1Mi}}}
          - {name: TOKEN, valueFrom: {secretKeyRef: {name: hf, key: token}}}
          - {name: MODEL, valueFrom: {configMapKeyRef: {name: settings, key: model}}}
        volumeDevices: [{name: disk, devicePath: /dev/xvda}]
        volumeMounts:
          - {name: shm, mountPath: /dev/shm}
          - {name: code, mountPath: /app/app.py, subPath: app.py}
          - {name: cache, mountPath: /cache, subPathExpr: $(APP), mountPropagation: HostToContainer}
          - {name: weights, mountPath: /weights, readOnly: true, recursiveReadOnly: IfPossible}
        securityContext:
          runAsUser: 1000
          allowPrivilegeEscalation: false
          privileged: false
          procMount: Default
          capabilities: {add: [SYS_PTRACE], drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
          appArmorProfile: {type: RuntimeDefault}
        lifecycle:
          postStart: {exec: {command: [warm]}}
          preStop: {sleep: {seconds: 5}}
        livenessProbe: {httpGet: {path: /health, port: serve, scheme: HTTP, httpHeaders: [{name: X-Probe, value: "1"}]}, periodSeconds: 5, terminationGracePeriodSeconds: 5}
        readinessProbe: {grpc: {port: 9000}, successThreshold: 2, failureThreshold: 3, initialDelaySeconds: 1, timeoutSeconds: 1}
      - name: mounter
        image: "mounter:1"
        securityContext: {privileged: true}
        volumeMounts: [{name: cache, mountPath: /cache, mountPropagation: Bidirectional}]
- apiVersion: v1
  kind: Service
  spec:
    type: LoadBalancer
    selector: {app: ranker}
    externalIPs: [192.0.2.3]
    externalTrafficPolicy: Local
    internalTrafficPolicy: Cluster
    trafficDistribution: PreferClose
    ipFamilyPolicy: SingleStack
    ipFamilies: [IPv4]
    loadBalancerClass: example.com/balancer
    loadBalancerSourceRanges: [192.0.2.0/24]
    allocateLoadBalancerNodePorts: true
    sessionAffinity: ClientIP
    sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}
    ports: [{name: serve, port: 80, targetPort: 8000, protocol: TCP, appProtocol: http}, {name: grpc, port: 9000, targetPort: grpc}]
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  spec:
    ingressClassName: nginx
    defaultBackend: {service: {name: fallback, port: {name: http}}}
    tls: [{hosts: [ranker.example.com], secretName: certificate}]
    rules:
      - host: ranker.example.com
        http:
          paths:
            - {path: /rank, pathType: Prefix, backend: {service: {name: ranker-serve-svc, port: {number: 8000}}}}
            - {path: /other, pathType: ImplementationSpecific, backend: {service: {name: other, port: {number: 80}}}}
