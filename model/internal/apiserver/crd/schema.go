package crd

import (
	"encoding/json"
	"fmt"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/raysim/raysim/model/internal/apiserver/served"
)

// rules are one version's, in one server.
type rules struct {
	version    *served.Version
	schemaJSON string
	compiled   func() (*schema, error)
}

// schema is a compiled openAPIV3Schema. It never changes, so all the runs in a process share it.
type schema struct {
	structural *structuralschema.Structural
	openAPI    *spec.Schema
	celTree    *celNode
	// rootDefaults and statusDefaults are what an empty object and an empty status become. statusDefaults is nil
	// unless the status can be decoded one field at a time.
	rootDefaults, statusDefaults map[string]any
	// allCEL is slow to compile, and needed only to word a refusal.
	allCEL func() *cel.Validator
}

// onceCache computes a value once for each key, from any goroutine.
type onceCache[V any] struct{ entries sync.Map }

func (c *onceCache[V]) get(key string, compute func() (V, error)) func() (V, error) {
	entry, _ := c.entries.LoadOrStore(key, sync.OnceValues(compute))
	return entry.(func() (V, error))
}

var schemas onceCache[*schema]

func (r *rules) schema() (*schema, error) {
	if r.compiled == nil {
		text := r.schemaJSON
		r.compiled = schemas.get(text, func() (*schema, error) { return compile(text) })
	}
	compiled, err := r.compiled()
	if err != nil {
		return nil, fmt.Errorf("the schema of %s %s is unusable: %w", r.version.APIVersion(), r.version.Resource.Kind.Kind, err)
	}
	return compiled, nil
}

func compile(text string) (*schema, error) {
	var external apiextensionsv1.JSONSchemaProps
	if err := json.Unmarshal([]byte(text), &external); err != nil {
		return nil, err
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &props, nil); err != nil {
		return nil, err
	}
	structural, err := structuralschema.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	if err := defaulting.PruneDefaults(structural); err != nil {
		return nil, err
	}
	_, openAPI, err := validation.NewSchemaValidator(&props)
	if err != nil {
		return nil, err
	}
	compiled := &schema{
		rootDefaults: map[string]any{},
		structural:   structural,
		openAPI:      openAPI,
		celTree:      newCELNode(structural, true),
		allCEL:       sync.OnceValue(func() *cel.Validator { return cel.NewValidator(structural, true, celconfig.PerCallLimit) }),
	}
	defaulting.Default(compiled.rootDefaults, structural)
	if status, declared := structural.Properties["status"]; declared && !status.XEmbeddedResource {
		compiled.statusDefaults = map[string]any{}
		defaulting.Default(compiled.statusDefaults, &status)
	}
	return compiled, nil
}
