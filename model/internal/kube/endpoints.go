package kube

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/cluster"
	"github.com/raysim/raysim/model/spec"
)

const serviceNameLabel = "kubernetes.io/service-name"

// EndpointController keeps each Service's EndpointSlices and Endpoints in step with its pods.
type EndpointController struct {
	env *cluster.Env
	// services and pods are indexed by label, so that a change costs no more in a large cluster.
	services labelIndex
	pods     labelIndex
	slices   map[object.Ref][]object.Ref
	queued   map[object.Ref]bool
}

// NewEndpointController starts an EndpointController.
func NewEndpointController(env *cluster.Env) *EndpointController {
	c := &EndpointController{
		env: env, services: labelIndex{}, pods: labelIndex{}, slices: map[object.Ref][]object.Ref{}, queued: map[object.Ref]bool{},
	}
	env.API.Watch(object.Service, c.serviceChanged)
	env.API.Watch(object.Pod, c.podChanged)
	return c
}

func selectorOf(service object.Object) object.Object { return service.Map("spec", "selector") }

func labelsOf(o object.Object) object.Object { return o.Map("metadata", "labels") }

func selects(service, pod object.Object) bool {
	labels := labelsOf(pod)
	for key, value := range selectorOf(service) {
		if labels[key] != value {
			return false
		}
	}
	return len(selectorOf(service)) > 0
}

func (c *EndpointController) serviceChanged(before, after object.Object) {
	if before != nil {
		c.services.remove(before.Ref(), selectorOf(before))
		c.enqueue(before.Ref())
	}
	if after != nil {
		c.services.add(after.Ref(), selectorOf(after))
		c.enqueue(after.Ref())
	}
}

// sameEndpoint leaves out the pod's phase, as Kubernetes 1.34 does: an unready pod that fails stays listed until the
// Service's next change.
func sameEndpoint(a, b object.Object) bool {
	return a.Text("status", "podIP") == b.Text("status", "podIP") && a.Is("Ready") == b.Is("Ready") &&
		a.Deleting() == b.Deleting() && maps.Equal(labelsOf(a), labelsOf(b))
}

func (c *EndpointController) podChanged(before, after object.Object) {
	if before != nil && after != nil && sameEndpoint(before, after) {
		return
	}
	if before != nil {
		c.pods.remove(before.Ref(), labelsOf(before))
	}
	if after != nil {
		c.pods.add(after.Ref(), labelsOf(after))
	}
	for _, pod := range []object.Object{before, after} {
		if pod.Text("status", "podIP") != "" {
			for _, service := range c.services.within(pod.Namespace(), labelsOf(pod)) {
				c.enqueue(service)
			}
		}
	}
}

func (c *EndpointController) enqueue(service object.Ref) {
	if !c.queued[service] {
		c.queued[service] = true
		c.env.Clock.After(c.env.Delay(spec.EndpointSync), func() {
			delete(c.queued, service)
			c.sync(service)
		})
	}
}

// portGroup is the pods that resolve a Service's ports to the same numbers.
type portGroup struct {
	ports []any
	pods  []object.Object
}

func (c *EndpointController) sync(ref object.Ref) {
	service := c.env.API.Get(ref)
	if service == nil {
		// The slices go by garbage collection.
		delete(c.slices, ref)
		_ = c.env.API.Delete(history.Kubernetes, ref.Sibling(object.Endpoints, ref.Name), metav1.DeleteOptions{})
		return
	}
	if len(selectorOf(service)) == 0 || service.Text("spec", "type") == "ExternalName" {
		return
	}
	byPorts := map[string]*portGroup{}
	for _, candidate := range c.pods.candidates(ref.Namespace, selectorOf(service)) {
		pod := c.env.API.Get(candidate)
		if pod.Text("status", "podIP") == "" || isFinished(pod) || !selects(service, pod) {
			continue
		}
		ports := resolvePorts(service, pod)
		key := fmt.Sprint(ports)
		if byPorts[key] == nil {
			byPorts[key] = &portGroup{ports: ports}
		}
		byPorts[key].pods = append(byPorts[key].pods, pod)
	}
	var groups []*portGroup
	for _, key := range slices.Sorted(maps.Keys(byPorts)) {
		groups = append(groups, byPorts[key])
	}
	c.writeSlices(service, groups)
	c.writeEndpoints(service, groups)
}

func resolvePorts(service, pod object.Object) []any {
	var resolved []any
	for _, port := range service.List("spec", "ports") {
		number := port.Int("targetPort")
		if name := port.Text("targetPort"); name != "" {
			for _, container := range pod.List("spec", "containers") {
				for _, offered := range container.List("ports") {
					if offered.Text("name") == name {
						number = offered.Int("containerPort")
					}
				}
			}
		}
		if number != 0 {
			entry := object.Object{"name": port.Text("name"), "port": int64(number), "protocol": port.Text("protocol")}
			resolved = append(resolved, map[string]any(entry.With(port.Get("appProtocol"), "appProtocol")))
		}
	}
	return resolved
}

func podReference(pod object.Object) map[string]any {
	return map[string]any{"kind": "Pod", "namespace": pod.Namespace(), "name": pod.Name(), "uid": pod.UID()}
}

func inheritedLabels(service object.Object, own map[string]any) map[string]any {
	labels := map[string]any{}
	maps.Copy(labels, labelsOf(service))
	maps.Copy(labels, own)
	if service.Text("spec", "clusterIP") == "None" {
		labels["service.kubernetes.io/headless"] = ""
	}
	return labels
}

func (c *EndpointController) writeSlices(service object.Object, groups []*portGroup) {
	existing := slices.DeleteFunc(c.slices[service.Ref()], func(ref object.Ref) bool {
		owner := owners(c.env.API.Get(ref))
		return len(owner) == 0 || owner[0].Text("uid") != service.UID()
	})
	if len(groups) == 0 {
		groups = []*portGroup{{}} // a Service with no pods keeps one empty slice
	}
	for i, group := range groups {
		var endpoints []any
		for _, pod := range group.pods {
			serving := pod.Is("Ready")
			endpoints = append(endpoints, map[string]any{
				"addresses": []any{pod.Text("status", "podIP")},
				"nodeName":  pod.Text("spec", "nodeName"),
				"targetRef": podReference(pod),
				"conditions": map[string]any{
					"ready":   service.Bool("spec", "publishNotReadyAddresses") || serving && !pod.Deleting(),
					"serving": serving, "terminating": pod.Deleting(),
				},
			})
		}
		slice := newSlice(service)
		if i < len(existing) {
			slice = c.env.API.Get(existing[i])
		}
		slice = slice.With(orNil(endpoints), "endpoints").With(orNil(group.ports), "ports").
			With(inheritedLabels(service, map[string]any{
				serviceNameLabel: service.Name(), "endpointslice.kubernetes.io/managed-by": "endpointslice-controller.k8s.io",
			}), "metadata", "labels")
		if i < len(existing) {
			_, _ = c.env.API.Update(history.Kubernetes, slice)
		} else if created, err := c.env.API.Create(history.Kubernetes, slice); err == nil {
			existing = append(existing, created.Ref())
		}
	}
	for len(existing) > len(groups) {
		_ = c.env.API.Delete(history.Kubernetes, existing[len(existing)-1], metav1.DeleteOptions{})
		existing = existing[:len(existing)-1]
	}
	c.slices[service.Ref()] = existing
}

func newSlice(service object.Object) object.Object {
	return object.Object{
		"apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
		"metadata": map[string]any{
			"generateName": service.Name() + "-", "namespace": service.Namespace(), "ownerReferences": controlledBy(service),
		},
	}
}

func controlledBy(owner object.Object) []any {
	return []any{map[string]any{
		"apiVersion": owner.Text("apiVersion"), "kind": owner.Text("kind"), "name": owner.Name(), "uid": owner.UID(),
		"controller": true, "blockOwnerDeletion": true,
	}}
}

func (c *EndpointController) writeEndpoints(service object.Object, groups []*portGroup) {
	publishAll := service.Bool("spec", "publishNotReadyAddresses")
	// Only a headless Service may have no ports, and it still lists its pods.
	portless := len(service.List("spec", "ports")) == 0
	if !portless {
		groups = regroupByPods(groups, func(pod object.Object) bool { return publishAll || !pod.Deleting() })
	}
	var subsets []any
	for _, group := range groups {
		var ready, unready []any
		for _, pod := range group.pods {
			address := map[string]any{"ip": pod.Text("status", "podIP"), "nodeName": pod.Text("spec", "nodeName"), "targetRef": podReference(pod)}
			switch {
			case publishAll, pod.Is("Ready") && !pod.Deleting():
				ready = append(ready, address)
			case !pod.Deleting():
				unready = append(unready, address)
			}
		}
		if len(ready)+len(unready) > 0 {
			subset := object.Object{}.With(orNil(group.ports), "ports").With(orNil(ready), "addresses").With(orNil(unready), "notReadyAddresses")
			subsets = append(subsets, map[string]any(subset))
		}
	}

	write := c.env.API.Update
	endpoints := c.env.API.Get(service.Ref().Sibling(object.Endpoints, service.Name()))
	if endpoints == nil {
		write = c.env.API.Create
		endpoints = object.Object{
			"apiVersion": "v1", "kind": "Endpoints", "metadata": map[string]any{"name": service.Name(), "namespace": service.Namespace()},
		}
	}
	labels := inheritedLabels(service, map[string]any{"endpoints.kubernetes.io/managed-by": "endpoint-controller"})
	_, _ = write(history.Kubernetes, endpoints.With(labels, "metadata", "labels").With(orNil(subsets), "subsets"))
}

// regroupByPods puts each port in one group, with the other ports that exactly the same listed pods offer.
func regroupByPods(groups []*portGroup, listed func(pod object.Object) bool) []*portGroup {
	var ports []any
	offering := map[string][]object.Object{}
	for _, group := range groups {
		for _, port := range group.ports {
			key := fmt.Sprint(port)
			if _, seen := offering[key]; !seen {
				ports = append(ports, port)
			}
			offering[key] = append(offering[key], slices.DeleteFunc(slices.Clone(group.pods), func(pod object.Object) bool { return !listed(pod) })...)
		}
	}
	var regrouped []*portGroup
	for _, port := range ports {
		pods := offering[fmt.Sprint(port)]
		i := slices.IndexFunc(regrouped, func(group *portGroup) bool {
			return slices.EqualFunc(group.pods, pods, func(a, b object.Object) bool { return a.Name() == b.Name() })
		})
		if i < 0 {
			i, regrouped = len(regrouped), append(regrouped, &portGroup{pods: pods})
		}
		regrouped[i].ports = append(regrouped[i].ports, port)
	}
	return regrouped
}

// orNil makes With leave an empty list out.
func orNil(list []any) any {
	if len(list) == 0 {
		return nil
	}
	return list
}
