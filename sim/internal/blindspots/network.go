package blindspots

import (
	"slices"

	"github.com/raysim/raysim/internal/object"
)

const notRouting = "It does not change where a request goes, or whether it is answered"

var service = slices.Concat(header, shape{within("spec", shape{
	blind(networkSetting, "ports.protocol").when(func(s site) bool { return s.text() != "TCP" }),
	blind(outsideAddress, "type").when(leadsOutside).about(site.text),
	modelled(byKube, "type selector clusterIP publishNotReadyAddresses ports.name ports.port ports.targetPort ports.protocol"),
	usual("externalTrafficPolicy internalTrafficPolicy", "Cluster"),
	blind(loadBalancer, "externalTrafficPolicy internalTrafficPolicy loadBalancerClass loadBalancerSourceRanges externalName"),
	usual("ports.appProtocol", "http", "HTTP"),
	blind(networkSetting, "ports.appProtocol ports.nodePort loadBalancerIP externalIPs ipFamilies ipFamilyPolicy").when(isStated),
	harmless("The API server chose it", "ports.appProtocol ports.nodePort loadBalancerIP externalIPs ipFamilies ipFamilyPolicy clusterIPs healthCheckNodePort allocateLoadBalancerNodePorts"),
	harmless("It only chooses among ready endpoints, and each proxy reaches every replica", "sessionAffinity sessionAffinityConfig trafficDistribution"),
})})

func leadsOutside(s site) bool { return isOneOf(s, "LoadBalancer", "NodePort") }

// isStated is false for what the API server fills in on a Service of its own.
func isStated(s site) bool {
	return s.owner.Kind != object.Service || s.key != "nodePort" && s.key != "ipFamilies" && s.key != "ipFamilyPolicy"
}

var gatewayClass = slices.Concat(header, shape{
	modelled(byGateway, "spec.controllerName"),
	harmless("It is free text", "spec.description"),
	blind(gatewayExtension, "spec.parametersRef"),
})

var gateway = slices.Concat(header, shape{within("spec", shape{
	modelled(byGateway, "gatewayClassName"),
	blind(networkSetting, "addresses infrastructure.annotations infrastructure.labels"),
	blind(gatewayExtension, "infrastructure.parametersRef"),
	within("listeners", shape{
		modelled(byGateway, "name hostname port protocol allowedRoutes.kinds.group allowedRoutes.kinds.kind allowedRoutes.namespaces.from"),
		within("allowedRoutes.namespaces.selector", labelSelector),
		harmless("cert-manager makes it", "tls.certificateRefs.name").when(hasIssuer),
		missing(object.Secret, "tls.certificateRefs.name"),
		usual("tls.mode", "Terminate"),
		blind(gatewayExtension, "tls.mode"),
		modelled(byGateway, "tls.certificateRefs.name tls.certificateRefs.namespace tls.certificateRefs.group tls.certificateRefs.kind"),
		blind(networkSetting, "tls.options"),
	}),
})})

var httpRoute = slices.Concat(header, shape{within("spec", shape{
	modelled(byGateway, "hostnames parentRefs.group parentRefs.name parentRefs.namespace parentRefs.port parentRefs.sectionName"),
	blind(serviceMesh, "parentRefs.kind").when(func(s site) bool { return s.text() != object.Gateway.Kind }),
	modelled(byGateway, "parentRefs.kind"),
	within("rules", shape{
		harmless("It is free text", "name"),
		blind(narrowedRoute, "matches.path.type").when(narrowsRule),
		modelled(byGateway, "matches.path.type matches.path.value timeouts.request timeouts.backendRequest retry.attempts"),
		blind(narrowedRoute, "matches.method").when(func(s site) bool { return s.text() == "GET" }),
		blind(untestedRoute, "matches.method matches.headers matches.queryParams").about(ownerName),
		within("filters", filter, shape{modelled(byGateway, `requestRedirect.statusCode urlRewrite.path.type urlRewrite.path.replaceFullPath
			urlRewrite.path.replacePrefixMatch`)}),
		within("backendRefs", shape{
			blind(gatewayExtension, "kind").when(func(s site) bool { return s.text() != object.Service.Kind }).about(site.text),
			modelled(byGateway, "group kind name namespace port weight"),
			within("filters", filter, shape{blind(gatewayExtension, "requestRedirect.statusCode urlRewrite.path")}),
		}),
	}),
})})

var filter = shape{
	modelled(byGateway, "type"),
	harmless(notRouting, "requestHeaderModifier responseHeaderModifier urlRewrite.hostname"),
	harmless("Any redirect keeps a request from its service", "requestRedirect.hostname requestRedirect.path requestRedirect.port requestRedirect.scheme"),
	blind(gatewayExtension, "extensionRef requestMirror"),
}

var referenceGrant = slices.Concat(header, shape{
	modelled(byGateway, "spec.from.group spec.from.kind spec.from.namespace spec.to.group spec.to.kind spec.to.name"),
})

var ingressBackend = shape{modelled(byIngress, "service.name service.port.name service.port.number"), blind(networkSetting, "resource")}

var ingress = slices.Concat(header, shape{within("spec", shape{
	blind(narrowedRoute, "rules.http.paths.pathType").when(narrowsRule),
	modelled(byIngress, "rules.host rules.http.paths.path rules.http.paths.pathType"),
	within("defaultBackend rules.http.paths.backend", ingressBackend),
	harmless("cert-manager makes it", "tls.secretName").when(hasIssuer),
	missing(object.Secret, "tls.secretName"),
	harmless(given, "tls.secretName"),
	blind(networkSetting, "ingressClassName tls.hosts"),
})})

var openShiftRoute = slices.Concat(header, shape{within("spec", shape{
	modelled(byIngress, "host subdomain path port.targetPort to.name to.weight alternateBackends.name alternateBackends.weight tls.termination"),
	usual("to.kind alternateBackends.kind", "Service"),
	usual("wildcardPolicy", "None"),
	harmless(notRouting, "httpHeaders"),
	blind(networkSetting, "wildcardPolicy tls.certificate tls.key tls.caCertificate tls.destinationCACertificate tls.externalCertificate tls.insecureEdgeTerminationPolicy"),
})})
