package blindspots

// topic is one kind of blind spot. Its name is what users accept, so it never changes.
type topic struct {
	name string
	// why says what it is, with %s for the things that it groups, and what could go wrong.
	why    string
	remedy string

	// onlyIfEdited is for a setting that a running service has shown to work.
	onlyIfEdited bool
	// safeToAdd and safeToRemove say which edits do not count as touching it. Altering a value is both.
	safeToAdd, safeToRemove bool
}

// topics lists them all, for the manual.
var topics []*topic

func define(t topic) *topic {
	topics = append(topics, &t)
	return &t
}

const tryIt = "Try the change on a test cluster."

// What raysim does not know at all.
var (
	unknownKind = define(topic{name: "unknown-kind",
		why:    "raysim does not know the kind of %s. Its controller may change, delay or block the service.",
		remedy: "If the object makes other objects, such as a HelmRelease, give raysim those instead."})
	unknownField = define(topic{name: "unknown-field",
		why:    "raysim does not know the field %s. If it is misspelt, Ray or Kubernetes ignores or refuses it; if it is new, it has an effect that is not simulated.",
		remedy: "Check its spelling and its place in the manifest."})
	missingReference = define(topic{name: "missing-reference", safeToRemove: true,
		why:    "raysim takes %s to exist, though the input has only the name. Without the object, new pods cannot start, or a listener has no certificate.",
		remedy: "Add the objects to the input; a Secret needs only its keys, with any values."})
)

// Scheduling and admission.
var (
	kueue = define(topic{name: "kueue",
		why:    "Kueue is not simulated (%s). If a queue has no quota for a second cluster, the upgrade waits for ever.",
		remedy: "Check that the quota holds both clusters at once, or express it as a ResourceQuota."})
	otherScheduler = define(topic{name: "other-scheduler",
		why:    "Pods are placed one by one, as by the default scheduler, in spite of %s. Under a gang scheduler, or one that is not installed, they may stay Pending.",
		remedy: "Check that the scheduler runs, and that its queue has room for both clusters."})
	podPlacement = define(topic{name: "pod-placement",
		why:    "No nodes were given, so each pod gets one in spite of %s. A real pod may stay Pending.",
		remedy: "Describe the nodes in cluster.nodes, or give the Node objects to plan."})
	dynamicResources = define(topic{name: "dynamic-resources",
		why:    "Every claim of a device (%s) is granted at once, and Ray does not see the device. A real one may not be free.",
		remedy: "State the devices as resource limits to simulate them."})
	unknownNodes = define(topic{name: "unknown-nodes", onlyIfEdited: true, safeToRemove: true,
		why:    "The edit changes %s, and no nodes were given. If no real node matches, the new pods stay Pending.",
		remedy: "Describe the nodes in cluster.nodes, or give the Node objects to plan."})
	unknownTaints = define(topic{name: "unknown-taints", onlyIfEdited: true, safeToAdd: true,
		why:    "The edit removes or changes %s, and no nodes were given. If the real nodes have that taint, the new pods stay Pending.",
		remedy: unknownNodes.remedy})
	unknownResource = define(topic{name: "unknown-resource", onlyIfEdited: true, safeToRemove: true,
		why:    "The edit asks for the resource %s, and no nodes were given. If no real node offers it, the new pods stay Pending.",
		remedy: unknownNodes.remedy})
	nodeObject = define(topic{name: "node-object",
		why:    "No nodes were given at the start, so every pod gets one of its own, and none goes to %s.",
		remedy: "Describe the nodes in cluster.nodes, or give them among the manifests."})
	nodeAutoscaling = define(topic{name: "node-autoscaling",
		why:    "The model of node autoscaling ignores %s. A real node may come late, be of another size, or not come at all.",
		remedy: "Describe the pool in cluster.nodes, with max and startup."})
	nodeReplacement = define(topic{name: "node-replacement", safeToAdd: true,
		why:    "Karpenter removes only empty nodes here (%s). The real one also drains busy nodes: to consolidate them, when they expire, and when their NodePool's template changes or goes.",
		remedy: "Play that with the step drain, or annotate Ray's pods with karpenter.sh/do-not-disrupt."})
	instanceChoice = define(topic{name: "instance-choice", safeToAdd: true,
		why:    "The cloud's machines are not known, so a new node of %s may be unlike any real one. A real NodePool may reach its limits sooner, or find no machine that fits.",
		remedy: "Give a Node of each type that it adds in the input, or describe the pool in cluster.nodes."})
	otherWorkloads = define(topic{name: "other-workloads",
		why:    "The pods of %s do not come and go as real ones would. They may take the room or quota that a second cluster needs.",
		remedy: "Give the most pods that it may have as a Deployment."})
	admissionControl = define(topic{name: "admission-control",
		why:    "No webhook or policy runs (%s). A real one may refuse or change the objects that an upgrade creates.",
		remedy: "Check the new RayCluster and its pods with kubectl apply --dry-run=server."})
	externalAutoscaler = define(topic{name: "external-autoscaler",
		why:    "Only Ray's and Serve's own autoscalers run, and not %s. Another one may resize a cluster, or keep acting on the old one.",
		remedy: "Play its effect with patch steps."})
	operatorInstall = define(topic{name: "operator-install",
		why:    "The operator that ran here may differ from yours, since raysim does not take in %s.",
		remedy: "Set --operator, operator.args and operator.env to match. Only plan reads them from the manifests."})
	gitOpsOrder = define(topic{name: "recreated-on-sync",
		why:    "raysim applies edits in place, in spite of %s. A tool that deletes the object to change it takes the service down.",
		remedy: "Remove the annotation, or play it with a delete step and an apply step."})
)

// Pods.
var (
	doubtfulValue = define(topic{name: "doubtful-value", safeToRemove: true,
		why:    "A real pod probably cannot start Ray or its application with this value of %s, though a simulated one does.",
		remedy: "Check the value against Blind spots in the manual, which lists the usual slips."})
	contextConstraints = define(topic{name: "context-constraints", safeToRemove: true,
		why:    "OpenShift's security context constraints are not enforced, and the usual one, restricted-v2, may refuse %s. The pods are then never created.",
		remedy: "Remove the setting, or grant the pods' service account a constraint that allows it."})
	hugePod = define(topic{name: "huge-pod", safeToRemove: true,
		why:    "A container asks for more %s than almost any node has, and no nodes were given. A real pod probably stays Pending.",
		remedy: "Check the unit, as in 1000m for one CPU, or describe the nodes in cluster.nodes."})
	hostPort = define(topic{name: "host-port", safeToRemove: true,
		why:    "Two pods on one node cannot share the host port %s, and no nodes were given. If no other node is free, the new cluster's pods stay Pending.",
		remedy: unknownNodes.remedy})
	emptiedValue = define(topic{name: "emptied-value", onlyIfEdited: true,
		why:    "The edit empties %s, which Ray's pods use. If your code needs it, real replicas fail.",
		remedy: "Check that a template or a pipeline has not left it blank by mistake."})
	mixedVersions = define(topic{name: "mixed-versions", safeToRemove: true,
		why:    "%s has another Ray or Python than the head, by its name. A real worker then exits instead of joining, and a runtime_env fails to install.",
		remedy: "Give every group the same versions, and do not pin Ray in a runtime_env."})
	splitImage = define(topic{name: "split-image", onlyIfEdited: true,
		why:    "The edit leaves workers on %s, and the head on another tag of that image. Replicas may run the wrong code, and a worker with another Ray does not join.",
		remedy: "Change the image of the head and of every worker group."})
	removedInput = define(topic{name: "removed-input", onlyIfEdited: true,
		why:    "The edit takes away %s, which your code or model may still need. Real replicas then fail to start.",
		remedy: "Check that nothing uses it, or that the image holds it."})
	farOffRay = define(topic{name: "ray-version", safeToRemove: true,
		why:    "Ray %s is far from every version that raysim knows, and is simulated as the nearest. It may refuse other configs, and update or scale in other ways.",
		remedy: "Check that rayVersion is the version in your image. " + tryIt})
	smallerPods = define(topic{name: "smaller-pods", onlyIfEdited: true,
		why:    "The edit leaves Ray's pods or replicas with much less of %s. raysim cannot see what your code needs, and real replicas may not start or may be killed.",
		remedy: "State what each replica takes, in serveConfigV2 or under serve, and compare the limits with what the pods use now."})
	sidecar = define(topic{name: "sidecar", onlyIfEdited: true, safeToRemove: true,
		why:    "The edit adds or changes the sidecar %s, which is taken to stay up and ready. If a real one does not, its pod is never Ready.",
		remedy: "Check that it keeps running, and that Ray's container is still the first."})
	pullSecret = define(topic{name: "pull-secret", onlyIfEdited: true, safeToAdd: true,
		why:    "The edit stops using the pull secret %s. If the image needs it, the new pods cannot start.",
		remedy: "Check that the nodes can pull the image without it."})
	editedClaim = define(topic{name: "edited-claim", onlyIfEdited: true, safeToRemove: true,
		why:    "The edit mounts or changes %s, which is taken to be bound. A real claim may stay Pending, and Kubernetes refuses any change to it but growth.",
		remedy: "Apply the claim first, and check that it is Bound."})
	initContainer = define(topic{name: "init-container", safeToRemove: true,
		why:    "The init container %s is taken to succeed at once. A real one may take minutes, or never finish.",
		remedy: "Add its time to timing.podStart."})
	customCommand = define(topic{name: "custom-command", safeToRemove: true,
		why:    "The container %s has a command of its own, which is taken to start Ray at once. A real one may be slow, fail, or not start Ray.",
		remedy: "Add its time to timing.rayStart."})
	customProbe = define(topic{name: "custom-probe", safeToRemove: true,
		why:    "A %s asks for something that raysim cannot answer, so it passes whenever its container is up. A real one may pass too early, or never.",
		remedy: "Check its port and path. For Ray's container, KubeRay's own probes are the safe choice."})
	lifecycleHook = define(topic{name: "lifecycle-hook",
		why:    "A %s hook does more than sleep, and only its sleeps are simulated. It may fail, or hold the container for longer.",
		remedy: "Replace it in the input with a sleep of the same length."})
	podLifetime = define(topic{name: "pod-lifetime",
		why:    "The kubelet ignores %s. A real one ends or restarts containers because of it.",
		remedy: "Play its effect with the fault pod-kill or container-crash."})
	podDNS = define(topic{name: "pod-dns", safeToRemove: true,
		why:    "Every pod can resolve Services, in spite of its %s. A real worker that cannot never finds its head.",
		remedy: "Use ClusterFirst, or ClusterFirstWithHostNet on the host's network."})
	hostNetwork = define(topic{name: "host-network",
		why:    "With %s, only the ports that a pod declares can clash. Two real Ray pods on one node clash on others too, and need dnsPolicy: ClusterFirstWithHostNet.",
		remedy: "Declare Ray's ports, and give cluster.nodes."})
	podNetwork = define(topic{name: "pod-network",
		why:    "Further networks (%s) are not simulated. A real pod does not start if one is missing or has no address left.",
		remedy: "Check that the network has addresses for both clusters."})
	singleNodeVolume = define(topic{name: "single-node-volume", safeToRemove: true,
		why:    "%s can be mounted on one node only, and with no nodes given it mounts anywhere. A new cluster's pod on another node waits for the old cluster, which waits for it.",
		remedy: "Give cluster.nodes, or use a ReadWriteMany or ReadOnlyMany claim, or an ephemeral volume."})
	externalVolume = define(topic{name: "external-volume", safeToRemove: true,
		why:    "Storage outside the pod (%s) is taken to mount at once, on any node. A real mount may be slow or fail.",
		remedy: "Check that two clusters can mount it at once, and add its time to timing.podStart."})
	editedConfig = define(topic{name: "edited-config", onlyIfEdited: true,
		why:    "The edit changes %s under pods that keep running. They keep their old variables, while their mounted files change.",
		remedy: "Change the pod template too, for example with a checksum annotation, so that KubeRay starts a new cluster."})
	runtimeSetting = define(topic{name: "runtime-setting", onlyIfEdited: true,
		why:    "The edit changes %s. Whether Ray still starts and stays healthy depends on your image and nodes, which raysim cannot see.",
		remedy: tryIt})
)

// Ray and Serve.
var (
	raySetting = define(topic{name: "ray-setting",
		why:    "Ray is simulated with its defaults, in spite of %s. It may change how Ray starts, routes requests or handles failures.",
		remedy: "If it changes a delay, set that under timing."})
	rayFeature = define(topic{name: "ray-feature",
		why:    "KubeRay acts on %s, but Ray's side of it is not simulated. A real cluster may not start, or may refuse the operator's calls.",
		remedy: tryIt})
	rayJob = define(topic{name: "ray-job",
		why:    "A job is one driver that KubeRay submits once, in spite of %s. A real one may be submitted otherwise, or have tasks for which the cluster grows.",
		remedy: "Give it as a RayJob with the default submitter, and with minReplicas at the most workers that it needs."})
	editedJob = define(topic{name: "edited-job", onlyIfEdited: true,
		why:    "The edit changes %s of a RayJob that exists. KubeRay leaves a started job and its cluster as they are, and no check looks for the change.",
		remedy: "Give the RayJob a new name, or delete it and apply it again."})
	autoscalerSetting = define(topic{name: "autoscaler-setting",
		why:    "Ray's autoscaler works as usual here, in spite of %s. A real one may choose other groups, be slower, or keep crashing, which makes the head unready.",
		remedy: tryIt})
	multiHost = define(topic{name: "multi-host",
		why:    "With %s above 1, the pods of a slice start and fail one by one. Real ones need a whole slice, and fail together.",
		remedy: "Check that a second slice is free."})
	redis = define(topic{name: "redis",
		why:    "Redis (%s) is taken to be reachable, and to keep the GCS's state. A real head does not start without it.",
		remedy: "Check the address from a Ray pod, and try the fault redis-down to see what an outage does."})
	redisLogin = define(topic{name: "redis-login", onlyIfEdited: true,
		why:    "The edit changes how Ray logs in to Redis (%s). A real head does not start if Redis refuses it.",
		remedy: "Check the new login against Redis."})
	sharedGCSStorage = define(topic{name: "shared-gcs-storage", safeToRemove: true,
		why:    "With %s set, the old and the new cluster share their state in Redis. The new one may report the old one's replicas, and take traffic too early.",
		remedy: "Remove it from a RayService, so that KubeRay gives each cluster its own."})
	serveSetting = define(topic{name: "serve-setting",
		why:    "The model of Serve ignores %s. It may change how many replicas run, where they fit, or whether requests reach them.",
		remedy: "If it changes what a replica takes or how many there are, say so under serve."})
	renamedDeployment = define(topic{name: "renamed-deployment", onlyIfEdited: true,
		why:    "The edit renames a deployment to %s, which looks like a slip or comes with no new code. If your code has no deployment of that name, the application fails to deploy.",
		remedy: "Check the name against your code."})
	acceleratorType = define(topic{name: "accelerator-type", safeToRemove: true,
		why:    "Some workers are taken to have accelerators of the type %s, though the input does not show their type. If they have another, replicas never start.",
		remedy: "Give the worker group a nodeSelector that names the type, or give its nodes their labels."})
	nodeLabel = define(topic{name: "node-label", safeToRemove: true,
		why:    "Some Ray nodes get labels that the input does not show, and are taken to match the selector on %s. If none does, replicas never start.",
		remedy: "State the label in the worker group's labels."})
	llmConfigFile = define(topic{name: "llm-config-file", safeToRemove: true,
		why:    "The LLM config %s is not at hand, so it is taken to be valid and to have one replica. The real model may need more GPUs, or others.",
		remedy: "Put the file beside the manifest, or add the ConfigMap that holds it to the input."})
	unreadLLMConfig = define(topic{name: "unread-llm-config", onlyIfEdited: true, safeToRemove: true,
		why:    "The edit changes the LLM config %s, and nothing makes Serve read it again. It takes effect, untested, with the next import or cluster.",
		remedy: "Change the image or working_dir that holds the file in the same edit."})
	engineSetting = define(topic{name: "engine-setting", onlyIfEdited: true,
		why:    "The edit changes %s, and raysim runs no engine. If your model, vLLM or GPU cannot work with it, real replicas fail to start, and an update in place takes the service down.",
		remedy: "Try the setting on one replica, or change the pod template too, so that it is tried on a new cluster."})
	serviceLink = define(topic{name: "service-link", safeToRemove: true,
		why:    "Because of the name of %s, Kubernetes gives new pods in its namespace the variable VLLM_PORT with a URL as its value. vLLM wants a number there, and may fail to start.",
		remedy: "Rename the Service, or set enableServiceLinks to false in Ray's pods."})
	llmRelease = define(topic{name: "llm-release", safeToRemove: true,
		why:    "This release of ray.serve.llm was not compared with raysim, and may refuse or ignore part of the config. In releases near it, %s.",
		remedy: "Check the config against your release of Ray, and check that rayVersion names it."})
	modelMemory = define(topic{name: "model-memory", safeToRemove: true,
		why:    "GPU memory is not simulated, and %s may not fit: its name suggests larger weights than its GPUs hold, or the edit asks more of them. Real replicas then fail to start.",
		remedy: "Check that the weights and one whole context fit in a replica's GPUs."})
	removedModel = define(topic{name: "removed-model", onlyIfEdited: true,
		why:    "The edit removes the model_id %s. raysim's requests name no model, while a client that still asks for this one gets 404.",
		remedy: "Serve both ids until every client has moved."})
	codeClaims = define(topic{name: "code-claims",
		why:    "Going by %s, your code takes more GPUs for each replica than the run gave it. Real replicas may find no room.",
		remedy: "Say what a replica takes, as with --set 'serve=[{resources: {GPU: 2}}]'."})
	engineArgument = define(topic{name: "engine-argument", safeToRemove: true,
		why:    "raysim does not know %s in engine_kwargs. If your release of vLLM does not either, the application fails to deploy.",
		remedy: "Check its spelling against the vLLM in your image."})
	dataParallel = define(topic{name: "data-parallel",
		why:    "With %s above 1, real ranks start and fail together, which is not simulated. Outside build_dp_openai_app, their GPUs are not counted either.",
		remedy: tryIt})
	otherAccelerator = define(topic{name: "other-accelerator",
		why:    "Pods hold %s, but Ray's model does not find those devices. Replicas that need one may be placed where real ones do not fit, or not at all.",
		remedy: "State them in rayStartParams.resources, and what each replica takes under serve."})
	grpc = define(topic{name: "grpc",
		why:    "raysim sends only HTTP requests, and Serve also takes gRPC (%s). Its port and its long-lived connections are not tested.",
		remedy: "Check that the serve Service has the gRPC port, and try traffic with keepAlive."})
)

// The network.
var (
	networkPolicy = define(topic{name: "network-policy",
		why:    "Network policies are not enforced (%s). A real one may cut off clients, the operator, DNS, or workers from their head.",
		remedy: "Check that it allows those for any cluster's name, since each upgrade makes a new one."})
	serviceMesh = define(topic{name: "service-mesh",
		why:    "No service mesh is simulated (%s). Its proxies start and stop with the pods, may block Ray's own ports, and route by rules of their own.",
		remedy: tryIt})
	gatewayExtension = define(topic{name: "gateway-extension",
		why:    "The Gateway model ignores %s. It may change timeouts, retries, health checks or where requests go.",
		remedy: "Express timeouts, retries and delays in cluster.gatewayClasses."})
	untestedRoute = define(topic{name: "untested-route",
		why:    "raysim cannot send requests by some rule of %s. That rule may lead nowhere after the change.",
		remedy: "Add what the rule needs to the input, or try a plainer rule that has the same backend."})
	narrowedRoute = define(topic{name: "narrowed-route", onlyIfEdited: true, safeToRemove: true,
		why:    "The edit narrows a rule by %s. raysim's requests are GETs for an application's own prefix and still match, while others get 404.",
		remedy: "Give a path that your clients use in traffic."})
	divertedPath = define(topic{name: "diverted-path", onlyIfEdited: true,
		why:    "After the edit, requests for %s reach another application, or ask theirs for another path. raysim takes any answer of an application for a success, while yours may answer 404.",
		remedy: "Keep the old path working until its clients have moved."})
	loadBalancer = define(topic{name: "load-balancer",
		why:    "Requests follow a Service's endpoints as kube-proxy does, in spite of %s. A real load balancer may take many seconds to follow a switch of clusters.",
		remedy: "Set timing.kubeProxy to the time that yours takes."})
	outsideAddress = define(topic{name: "outside-address", onlyIfEdited: true, safeToAdd: true,
		why:    "The edit takes the type %s from a Service. raysim's clients are inside the cluster, while those outside lose their address.",
		remedy: "Move those clients to another way in first."})
	networkSetting = define(topic{name: "network-setting", onlyIfEdited: true,
		why:    "The edit changes %s. A real address, certificate, timeout or proxy may change with it, and cut clients off.",
		remedy: tryIt})
)
