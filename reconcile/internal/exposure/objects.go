package exposure

import (
	"context"
	"encoding/base64"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/rand"
	core "k8s.io/client-go/applyconfigurations/core/v1"
	networking "k8s.io/client-go/applyconfigurations/networking/v1"
	rbac "k8s.io/client-go/applyconfigurations/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	clusterLabel = "ray.io/cluster-name"
	proxyPort    = "oauth-proxy"
	cookieKey    = "cookie_secret"
)

// randomText would not do for a real secret. It comes from the run's seed, so that a run repeats, and differs at
// each start of the process.
func randomText() string { return rand.String(32) }

func apply(ctx context.Context, writer client.Writer, o *unstructured.Unstructured) error {
	if err := writer.Apply(ctx, client.ApplyConfigurationFromUnstructured(o), client.FieldOwner(controllerName), client.ForceOwnership); err != nil {
		return fmt.Errorf("applying %s %s: %w", o.GetKind(), o.GetName(), err)
	}
	return nil
}

// own ties an object to the cluster by a label, and by an owner reference that does not claim control.
func (c cluster) own(o *unstructured.Unstructured) *unstructured.Unstructured {
	o.SetLabels(map[string]string{clusterLabel: c.name})
	o.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: rayClusterKind.GroupVersion().String(), Kind: rayClusterKind.Kind, Name: c.name, UID: c.uid}})
	return o
}

func (c cluster) owned(configuration runtime.ApplyConfiguration) *unstructured.Unstructured {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(configuration)
	if err != nil {
		panic(err) // apply configurations always convert
	}
	return c.own(&unstructured.Unstructured{Object: fields})
}

// address is where a Route is served. With neither field, OpenShift chooses.
type address struct{ host, subdomain string }

func (c cluster) route(name string, at address, service, port, termination string) *unstructured.Unstructured {
	spec := map[string]any{
		"to":   map[string]any{"kind": "Service", "name": service},
		"port": map[string]any{"targetPort": port},
		"tls":  map[string]any{"termination": termination, "insecureEdgeTerminationPolicy": "Redirect"},
	}
	for key, value := range map[string]string{"host": at.host, "subdomain": at.subdomain} {
		if value != "" {
			spec[key] = value
		}
	}
	route := empty(routeKind)
	route.SetName(name)
	route.SetNamespace(c.namespace)
	route.Object["spec"] = spec
	return c.own(route)
}

func (c cluster) plainRoute(at address) *unstructured.Unstructured {
	return c.route(c.dashboardName(), at, c.headService, "dashboard", "edge")
}

func (c cluster) clientRoute(at address) *unstructured.Unstructured {
	return c.route(c.clientName(), at, c.headService, "client", "passthrough")
}

// behindOAuth returns the dashboard's Route and all that the OAuth proxy needs.
func (c cluster) behindOAuth(at address, cookie string) []*unstructured.Unstructured {
	service := core.Service(c.name+"-oauth", c.namespace).
		WithAnnotations(map[string]string{"service.beta.openshift.io/serving-cert-secret-name": c.name + "-proxy-tls-secret"}).
		WithSpec(core.ServiceSpec().
			WithSelector(map[string]string{"ray.io/cluster": c.name, "ray.io/node-type": "head"}).
			WithPorts(core.ServicePort().WithName(proxyPort).WithProtocol(corev1.ProtocolTCP).WithPort(443).WithTargetPort(intstr.FromString(proxyPort))))
	redirect := fmt.Sprintf(`{"kind":"OAuthRedirectReference","apiVersion":"v1","reference":{"kind":"Route","name":%q}}`, c.dashboardName())
	account := core.ServiceAccount(c.accountName(), c.namespace).
		WithAnnotations(map[string]string{"serviceaccounts.openshift.io/oauth-redirectreference.first": redirect})
	return []*unstructured.Unstructured{
		c.route(c.dashboardName(), at, *service.Name, proxyPort, "reencrypt"), c.cookieSecret(cookie), c.owned(service), c.owned(account), c.binding(),
	}
}

func (c cluster) accountName() string { return c.name + "-oauth-proxy" }

func (c cluster) cookieSecret(cookie string) *unstructured.Unstructured {
	return c.owned(core.Secret(c.name+"-oauth-config", c.namespace).WithData(map[string][]byte{cookieKey: []byte(cookie)}))
}

// cookieIn returns the value that a Secret holds, or "".
func cookieIn(secret *unstructured.Unstructured) string {
	encoded, _, _ := unstructured.NestedString(secret.Object, "data", cookieKey)
	cookie, _ := base64.StdEncoding.DecodeString(encoded)
	return string(cookie)
}

func (c cluster) binding() *unstructured.Unstructured {
	return c.owned(rbac.ClusterRoleBinding(c.name + "-" + c.namespace + "-auth").
		WithRoleRef(rbac.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("ClusterRole").WithName("system:auth-delegator")).
		WithSubjects(rbac.Subject().WithKind(rbacv1.ServiceAccountKind).WithName(c.accountName()).WithNamespace(c.namespace)))
}

func (c cluster) ingress(name, host string, port *networking.ServiceBackendPortApplyConfiguration) *networking.IngressApplyConfiguration {
	backend := networking.IngressBackend().WithService(networking.IngressServiceBackend().WithName(c.headService).WithPort(port))
	path := networking.HTTPIngressPath().WithPath("/").WithPathType(networkingv1.PathTypePrefix).WithBackend(backend)
	rule := networking.IngressRule().WithHost(host).WithHTTP(networking.HTTPIngressRuleValue().WithPaths(path))
	return networking.Ingress(name, c.namespace).WithSpec(networking.IngressSpec().WithRules(rule))
}

func (c cluster) dashboardIngress(host string) *unstructured.Unstructured {
	return c.owned(c.ingress(c.dashboardName(), host, networking.ServiceBackendPort().WithName("dashboard")))
}

func (c cluster) clientIngress(host string) *unstructured.Unstructured {
	ingress := c.ingress(c.clientName(), host, networking.ServiceBackendPort().WithNumber(10001)).
		WithAnnotations(map[string]string{"nginx.ingress.kubernetes.io/ssl-passthrough": "true"})
	ingress.Spec.WithIngressClassName("nginx")
	return c.owned(ingress)
}
