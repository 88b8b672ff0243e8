package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
)

func (w *World) assume(format string, args ...any) {
	w.env.History.Assume(history.Assumption{Text: fmt.Sprintf(format, args...)})
}

// noteIfInert reports a kind that would do something in a real cluster, and does nothing here.
func (w *World) noteIfInert(kind object.Kind, served bool) {
	modelled := []object.Kind{
		object.Namespace, object.Pod, object.Service, object.Secret, object.ConfigMap, object.ResourceQuota, object.Job,
		object.EndpointSlice, object.RayService, object.RayCluster,
		object.GatewayClass, object.Gateway, object.HTTPRoute, object.ReferenceGrant,
	}
	if served && w.config.Dashboards != nil {
		modelled = append(modelled, object.Ingress, object.Route, object.IngressConfig)
	}
	resource, _ := w.resourceOf(kind)
	belongsToAddon := served && resource.Source != "" && kind.Group != object.RayService.Group && kind.Group != object.Gateway.Group
	if !slices.Contains(modelled, kind) && !belongsToAddon {
		w.assume("%s objects are not modelled, and are taken to work and to change nothing here", kind.Kind)
	}
}

// noteMissingReferences reports the Secrets and ConfigMaps that a Ray object's pods use and the manifests lack.
func (w *World) noteMissingReferences(manifest object.Object) {
	if manifest.Kind().Group != object.RayService.Group {
		return
	}
	kinds := map[string]object.Kind{
		"secretKeyRef": object.Secret, "secretRef": object.Secret, "secret": object.Secret,
		"configMapKeyRef": object.ConfigMap, "configMapRef": object.ConfigMap, "configMap": object.ConfigMap,
	}
	var walk func(o object.Object)
	walk = func(o object.Object) {
		for _, key := range slices.Sorted(maps.Keys(o)) {
			if kind, refers := kinds[key]; refers {
				ref := w.RefOf(manifest).Sibling(kind, cmp.Or(o.Text(key, "name"), o.Text(key, "secretName")))
				if ref.Name != "" && w.Get(ref) == nil && !o.Bool(key, "optional") {
					w.assume("%s exists, though the manifests lack it", ref)
				}
			}
			for _, nested := range append(o.List(key), o.Map(key)) {
				if nested != nil {
					walk(nested)
				}
			}
		}
	}
	walk(manifest)
}
