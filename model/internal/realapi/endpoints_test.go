//go:build conformance

package realapi

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/apiserver/apitest"
)

var serviceEdits = []string{
	`{spec: {selector: {colour: blue}}}`,
	`{spec: {selector: {colour: green}}}`,
	`{spec: {publishNotReadyAddresses: true}}`,
	`{spec: {publishNotReadyAddresses: false}}`,
	`{spec: {ports: [{name: serve, port: 80, targetPort: serve}]}}`,
	`{spec: {ports: [{name: serve, port: 80, targetPort: serve, appProtocol: http}, {name: dashboard, port: 8265}]}}`,
	`{metadata: {labels: {team: search}}}`,
}

// endpointStep changes a Service, or takes a pod a step through its life.
func endpointStep(g *game) {
	if g.random.IntN(3) > 0 {
		podStep(g, g.ref(object.Pod, pick(g.random, "p1", "p2", "p3")))
		return
	}
	ref := g.ref(object.Service, pick(g.random, "s1", "s2"))
	switch {
	case g.simulated.Get(ref) == nil:
		spec := pick(g.random, `ports: [{name: serve, port: 8000}]`, `ports: [{name: serve, port: 80, targetPort: serve}]`,
			`ports: [{name: serve, port: 8000}], clusterIP: None`, `clusterIP: None`)
		text := fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {selector: {colour: blue}, %s}}`, ref.Name, spec)
		g.create(text, func(*side) object.Object { return apitest.Parse(g.t, text) })
	case g.random.IntN(6) == 0:
		g.delete(ref, metav1.DeleteOptions{})
	default:
		g.patch(ref, pick(g.random, serviceEdits...))
	}
}

func podStep(g *game, ref object.Ref) {
	setStatus := func(phase, ready string) {
		status := fmt.Sprintf(`{phase: %s, podIP: 10.244.0.%s, conditions: [{type: Ready, status: "%s"}]}`, phase, ref.Name[1:], ready)
		g.both(fmt.Sprint("set status of ", ref.Name, " ", status), func(on *side) error {
			_, err := on.UpdateStatus(history.User, on.Get(ref).With(apitest.Parse(g.t, status), "status"))
			return err
		})
	}
	pod := g.simulated.Get(ref)
	switch roll := g.random.IntN(10); {
	case pod == nil:
		ports := pick(g.random, `{name: serve, containerPort: 8000}`, `{name: serve, containerPort: 8000}`, `{name: serve, containerPort: 9000}`, ``)
		text := fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {colour: blue}},
			spec: {nodeName: node-1, containers: [{name: main, image: ray, ports: [%s]}]}}`, ref.Name, ports)
		g.create(fmt.Sprint(ref.Name, " with ports ", ports), func(*side) object.Object { return apitest.Parse(g.t, text) })
	case pod.Text("status", "phase") == "Failed" || pod.Deleting() && roll < 5:
		g.delete(ref, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
	case pod.Text("status", "podIP") == "" || roll < 6:
		setStatus("Running", pick(g.random, "True", "True", "False"))
	case roll < 7 && pod.Is("Ready"):
		// When an unready pod fails, the real controllers drop it only if some resync happens to follow.
		setStatus("Failed", "False")
	case roll < 8:
		g.patch(ref, fmt.Sprintf(`{metadata: {labels: {colour: %s}}}`, pick(g.random, "blue", "green")))
	default:
		g.delete(ref, metav1.DeleteOptions{})
	}
}

// endpointState leaves out the names of slices, and the order of slices, ports and addresses, all of which are
// arbitrary.
func endpointState(on *side, namespace string) object.Object {
	lines := map[string][]string{}
	add := func(key string, values ...any) { lines[key] = append(lines[key], fmt.Sprintln(values...)) }
	sorted := func(list []object.Object) string {
		var texts []string
		for _, item := range list {
			texts = append(texts, fmt.Sprint(item.With(nil, "targetRef"), item.Text("targetRef", "name")))
		}
		return fmt.Sprint(slices.Sorted(slices.Values(texts)))
	}
	for _, slice := range on.List(object.EndpointSlice, namespace) {
		owner, _ := slice.Owner(object.Service)
		add("slices of "+owner.Name, slice.Text("addressType"), sorted(slice.List("ports")), sorted(slice.List("endpoints")))
		add("slice labels of "+owner.Name, slice.Map("metadata", "labels"))
	}
	for _, endpoints := range on.List(object.Endpoints, namespace) {
		add("endpoint labels of "+endpoints.Name(), endpoints.Map("metadata", "labels"))
		for _, subset := range endpoints.List("subsets") {
			add("endpoints of "+endpoints.Name(), sorted(subset.List("ports")), sorted(subset.List("addresses")), sorted(subset.List("notReadyAddresses")))
		}
	}
	state := object.Object{}
	for key, texts := range lines {
		state[key] = fmt.Sprintf("%q", slices.Sorted(slices.Values(texts)))
	}
	return state
}
