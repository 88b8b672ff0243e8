package blindspots

import "github.com/raysim/raysim/internal/object"

const (
	workloads = "Deployment.apps StatefulSet.apps DaemonSet.apps ReplicaSet.apps ReplicationController. Job.batch CronJob.batch Rollout.argoproj.io"
	scalers   = "HorizontalPodAutoscaler.autoscaling VerticalPodAutoscaler.autoscaling.k8s.io ScaledObject.keda.sh ScaledJob.keda.sh"
	rbac      = "*.rbac.authorization.k8s.io"
	webhooks  = "*WebhookConfiguration.admissionregistration.k8s.io *AdmissionPolicy.admissionregistration.k8s.io"
	elsewhere = "It does not lead to Ray"
)

// kinds is keyed by Kind.group.
var kinds = shape{
	harmless("The add-on that owns this kind really runs", "*").when(func(s site) bool { return s.addonKinds[s.owner.Kind] }),
	within("RayService.ray.io", header, shape{within("spec", rayServiceSpec)}),
	within("RayCluster.ray.io", header, shape{within("spec", rayClusterSpec)}),
	within("RayJob.ray.io", header, shape{within("spec", rayJobSpec)}),
	blind(rayJob, "RayCronJob.ray.io"),

	blind(untestedRoute, "Ingress.networking.k8s.io *Route.*").when(namesAbsentRayService).andMore(),
	blind(serviceLink, "Service.").when(setsVLLMPort).andMore(),
	blind(redis, "Service.").when(isRedisService),
	within("Service.", service).when(leadsToRay),
	within("Ingress.networking.k8s.io", ingress).when(leadsToRay),
	blind(untestedRoute, "Route.route.openshift.io").when(func(s site) bool { return s.inert[s.owner] && s.namesRayService(s.owner.Namespace, s.fields()) }),
	within("Route.route.openshift.io", openShiftRoute).when(leadsToRay),
	within("HTTPRoute.gateway.networking.k8s.io", httpRoute).when(leadsToRay),
	within("Gateway.gateway.networking.k8s.io", gateway).when(servesRay),
	within("GatewayClass.gateway.networking.k8s.io", gatewayClass).when(isClassOfRaysGateway),
	within("ReferenceGrant.gateway.networking.k8s.io", referenceGrant),
	harmless("It does not lead to Ray, and the models act on it where it competes with something that does", `Service. Endpoints.
		EndpointSlice.discovery.k8s.io Ingress.networking.k8s.io Route.route.openshift.io HTTPRoute.gateway.networking.k8s.io
		Gateway.gateway.networking.k8s.io GatewayClass.gateway.networking.k8s.io`),
	harmless("One model stands for every ingress controller", "IngressClass.networking.k8s.io Ingress.config.openshift.io"),
	harmless(elsewhere, "*Route.gateway.networking.k8s.io").unless(func(s site) bool { return s.namesRayService(s.owner.Namespace, s.fields()) }),
	blind(gatewayExtension, `*.gateway.networking.k8s.io *.networking.x-k8s.io *.inference.networking.k8s.io *.envoyproxy.io *.networking.gke.io
		*.cloud.google.com *.projectcontour.io *.traefik.io *.konghq.com *.kgateway.dev *.nginx.org *.elbv2.k8s.aws`).unless(isComputeClass),
	blind(networkPolicy, "NetworkPolicy.networking.k8s.io").when(selectsRayOrItsPeers),
	harmless("It selects neither Ray's pods, nor a Gateway's, nor the operator", "NetworkPolicy.networking.k8s.io"),
	blind(networkPolicy, "*NetworkPolicy.*"),
	blind(serviceMesh, "*.istio.io *.linkerd.io *.kuma.io *.consul.hashicorp.com"),

	within("Namespace.", namespace).when(func(s site) bool { return holdsRay(s, s.owner.Name) }),
	harmless("It holds no Ray object. Gateways that select namespaces read its labels", "Namespace."),
	within("ResourceQuota.", header, resourceQuota),
	within("LimitRange.", header, limitRange),
	within("Secret. ConfigMap.", header, configData),
	within("ServiceAccount.", header, serviceAccount),
	blind(editedClaim, "PersistentVolumeClaim.").when(isMountedByRay),
	harmless("It is judged where a Ray pod names it", `PersistentVolumeClaim. PriorityClass.scheduling.k8s.io RuntimeClass.node.k8s.io
		PersistentVolume. StorageClass.storage.k8s.io *.resource.k8s.io SecretProviderClass.secrets-store.csi.x-k8s.io`),
	harmless("It makes a Secret, which counts as part of the input, or helps to", "*.external-secrets.io SealedSecret.bitnami.com *.cert-manager.io"),
	blind(nodeObject, "Node.").when(isUnusedNode),
	within("Node.", node),
	within("NodePool.karpenter.sh", header, nodePool).unless(func(s site) bool { return s.inert[s.owner] }),
	blind(nodeAutoscaling, "*.karpenter.sh *.karpenter.k8s.aws *.karpenter.azure.com ComputeClass.cloud.google.com *.autoscaling.x-k8s.io"),
	blind(kueue, "*.kueue.x-k8s.io"),
	blind(otherScheduler, "*.volcano.sh *.scheduling.x-k8s.io *.scheduling.run.ai *.scheduling.k8s.io"),

	blind(operatorInstall, workloads+" "+rbac).when(isOperator),
	blind(redis, workloads+" Pod.").when(runsRedis),
	within("Pod.", header, shape{within("spec", podSpec)}).when(func(s site) bool { return competes(s) && hasRayLabels(s) }),
	within("Pod.", neighbourPod).when(competes),
	blind(otherWorkloads, "DaemonSet.apps").when(func(s site) bool { return competes(s) && !s.hasNodes }),
	within("Deployment.apps StatefulSet.apps DaemonSet.apps", neighbourWorkload).when(competes),
	harmless("Its Deployment makes the pods", "ReplicaSet.apps").when(isOfGivenDeployment),
	harmless("It only records a template", "ControllerRevision.apps"),
	blind(otherWorkloads, workloads).when(competes),
	harmless("Nodes are unlimited and it shares no quota with Ray, so it takes nothing that Ray needs", workloads+" Pod."),
	blind(externalAutoscaler, scalers).unless(scalesOtherWorkload),
	blind(otherWorkloads, scalers).when(competes),
	harmless("It scales a workload that is not Ray's", scalers+" *TriggerAuthentication.keda.sh"),
	harmless("It checks no kind that KubeRay writes", webhooks).unless(admitsRay),
	harmless("The policy that it binds checks no kind that KubeRay writes", "*AdmissionPolicyBinding.admissionregistration.k8s.io").when(bindsHarmlessPolicy),
	blind(admissionControl, "*.admissionregistration.k8s.io *.kyverno.io *.gatekeeper.sh SecurityContextConstraints.security.openshift.io"),

	blind(admissionControl, rbac).when(grantsSecurityConstraint),
	harmless("KubeRay makes the roles that Ray needs, and other roles can only allow more", rbac),
	within("PodDisruptionBudget.policy", header, disruptionBudget),
	harmless("It only observes", `*.monitoring.coreos.com *.monitoring.googleapis.com *.grafana.integreatly.org *.operator.victoriametrics.com
		OpenTelemetryCollector.opentelemetry.io Event. Event.events.k8s.io`),
	harmless("The operator is the only one, so it needs no lease", "Lease.coordination.k8s.io"),
	blind(unknownKind, "*"),
}

// header is what every kind has.
var header = shape{
	modelled(byAPIServer, "apiVersion kind"),
	within("metadata", metadata),
	harmless("Controllers write it, and applying a manifest leaves it alone", "status"),
}

var metadata = shape{
	keysOf("labels annotations", marks),
	modelled(byAPIServer, "name namespace generateName finalizers"),
	modelled(byKube, "ownerReferences.apiVersion ownerReferences.kind ownerReferences.name ownerReferences.uid ownerReferences.blockOwnerDeletion"),
	modelled(byKubeRay, "ownerReferences.controller"),
	harmless("The API server sets it", "uid resourceVersion generation creationTimestamp deletionTimestamp deletionGracePeriodSeconds managedFields selfLink"),
}

var namespace = append(shape{harmless("The API server sets it", "spec.finalizers")}, header...)

var resourceQuota = shape{
	modelled(byAdmission, "spec.hard spec.scopes spec.scopeSelector.matchExpressions.scopeName spec.scopeSelector.matchExpressions.operator spec.scopeSelector.matchExpressions.values"),
}

var limitRange = shape{
	modelled(byAdmission, "spec.limits.type spec.limits.min spec.limits.max spec.limits.default spec.limits.defaultRequest spec.limits.maxLimitRequestRatio"),
}

var configData = shape{
	blind(editedConfig, "data stringData binaryData").when(reachesRunningPods).about(ownerName),
	harmless("Like an image, it matters only through your code. Keys that a pod names are checked", "data stringData binaryData"),
	modelled(byAPIServer, "immutable type"),
}

var serviceAccount = shape{
	blind(pullSecret, "imagePullSecrets.name").when(isUsedByRay).about(site.text).andMore(),
	missing(object.Secret, "imagePullSecrets.name").when(func(s site) bool { return lacks(object.Secret)(s) && isUsedByRay(s) }),
	blind(autoscalerSetting, "automountServiceAccountToken").when(func(s site) bool { return s.value == false && isUsedByRay(s) && autoscalerLacksToken(s) }).about(noToken),
	harmless("Only Ray's autoscaler needs credentials", "imagePullSecrets.name automountServiceAccountToken secrets"),
}
