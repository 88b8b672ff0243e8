package crd

import (
	"maps"

	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

var typeConverters onceCache[managedfields.TypeConverter]

// TypeConverter covers all served versions, since each manager's fields are kept at the version that it used.
func (r *rules) TypeConverter() (managedfields.TypeConverter, error) {
	resource := r.version.Resource
	return typeConverters.get(resource.Definition, func() (managedfields.TypeConverter, error) {
		models := map[string]*spec.Schema{}
		for _, version := range resource.Versions {
			compiled, err := version.Rules.(*rules).schema()
			if err != nil {
				return nil, err
			}
			model := compiled.structural.ToKubeOpenAPI()
			properties := map[string]spec.Schema{}
			maps.Copy(properties, model.Properties)
			properties["apiVersion"], properties["kind"] = *spec.StringProperty(), *spec.StringProperty()
			properties["metadata"] = metadataModel()
			model.Properties = properties
			model.AddExtension("x-kubernetes-group-version-kind", []any{
				map[string]any{"group": resource.Kind.Group, "version": version.Name, "kind": resource.Kind.Kind},
			})
			models[version.Name] = model
		}
		return managedfields.NewTypeConverter(models, false)
	})()
}

// metadataModel says how ObjectMeta merges.
func metadataModel() spec.Schema {
	text := spec.StringProperty()
	record := func(textFields ...string) *spec.Schema {
		model := new(spec.Schema).Typed("object", "")
		for _, name := range textFields {
			model.SetProperty(name, *text)
		}
		return model
	}
	with := func(model *spec.Schema, extensions spec.Extensions) *spec.Schema {
		model.Extensions = extensions
		return model
	}
	owner := with(record("apiVersion", "kind", "name", "uid"), spec.Extensions{"x-kubernetes-map-type": "atomic"}).
		SetProperty("controller", *spec.BoolProperty()).
		SetProperty("blockOwnerDeletion", *spec.BoolProperty())
	owners := with(spec.ArrayProperty(owner), spec.Extensions{"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": []any{"uid"}})
	return *record("name", "generateName", "namespace", "selfLink", "uid", "resourceVersion", "creationTimestamp", "deletionTimestamp").
		SetProperty("generation", *spec.Int64Property()).
		SetProperty("deletionGracePeriodSeconds", *spec.Int64Property()).
		SetProperty("labels", *spec.MapProperty(text)).
		SetProperty("annotations", *spec.MapProperty(text)).
		SetProperty("finalizers", *with(spec.ArrayProperty(text), spec.Extensions{"x-kubernetes-list-type": "set"})).
		SetProperty("ownerReferences", *owners).
		SetProperty("managedFields", *spec.ArrayProperty(record()))
}
