// Package crd turns CustomResourceDefinitions into served resources, whose rules are those of
// k8s.io/apiextensions-apiserver.
package crd

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/apiserver/served"
)

// ParseAll reads the headers of definitions that are to join a catalog. Schemas are compiled on first use.
func ParseAll(source string, definitions [][]byte, catalog *served.Catalog) ([]*served.Resource, error) {
	resources := make([]*served.Resource, len(definitions))
	for i, definition := range definitions {
		resource, err := parse(string(definition))
		if err == nil {
			err = checkReplaceable(resource, catalog)
		}
		if err != nil {
			name := cmp.Or(gjson.GetBytes(definition, "metadata.name").Str, fmt.Sprintf("number %d", i+1))
			return nil, fmt.Errorf("the %s CRDs: definition %s: %w", source, name, err)
		}
		resource.Source = source
		resources[i] = resource
	}
	return resources, nil
}

func checkReplaceable(resource *served.Resource, catalog *served.Catalog) error {
	old := catalog.Kind(resource.Kind)
	switch {
	case old != catalog.Plural(resource.GroupResource()):
		return errors.New("its kind or its plural is already served under another name")
	case old != nil && !old.Custom():
		return errors.New("its kind is built in")
	case old != nil && old.Namespaced != resource.Namespaced:
		return errors.New("spec.scope cannot change")
	}
	return nil
}

// header is the fields of a definition's spec, and of each of its versions.
type header struct {
	spec     gjson.Result
	fields   map[string]gjson.Result
	versions []map[string]gjson.Result
}

// headers saves reading through megabytes of schemas again for each run.
var headers onceCache[header]

func readHeader(definition string) (h header, err error) {
	if !gjson.Valid(definition) {
		return h, errors.New("it is not JSON")
	}
	h.spec = gjson.Get(definition, "spec")
	h.fields = h.spec.Map()
	for _, entry := range h.fields["versions"].Array() {
		version := entry.Map()
		version["schema"] = version["schema"].Get("openAPIV3Schema")
		h.versions = append(h.versions, version)
	}
	return h, nil
}

func parse(definition string) (*served.Resource, error) {
	read, err := headers.get(definition, func() (header, error) { return readHeader(definition) })()
	if err != nil {
		return nil, err
	}
	header := read.fields
	names := header["names"]
	resource := &served.Resource{
		Kind:       object.Kind{Group: header["group"].Str, Kind: names.Get("kind").Str},
		Plural:     names.Get("plural").Str,
		Singular:   cmp.Or(names.Get("singular").Str, strings.ToLower(names.Get("kind").Str)),
		ShortNames: texts(names.Get("shortNames")),
		Categories: texts(names.Get("categories")),
		Namespaced: header["scope"].Str == "Namespaced",
		Definition: read.spec.Raw,
		Traits:     served.Traits{HasGeneration: true, NeedsResourceVersion: true},
	}
	if resource.Kind.Group == "" || resource.Kind.Kind == "" || resource.Plural == "" {
		return nil, errors.New("it needs spec.group, spec.names.kind and spec.names.plural")
	}
	for _, entry := range read.versions {
		if err := addVersion(resource, entry); err != nil {
			return nil, err
		}
	}
	if resource.Storage == nil {
		return nil, errors.New("it has no storage version")
	}
	return resource, nil
}

func addVersion(resource *served.Resource, header map[string]gjson.Result) error {
	version := &served.Version{
		Resource:  resource,
		Name:      header["name"].Str,
		HasStatus: header["subresources"].Get("status").IsObject(),
	}
	schema := header["schema"]
	if version.Name == "" || !schema.IsObject() {
		return errors.New("each version needs a name and a schema")
	}
	version.Rules = &rules{version: version, schemaJSON: schema.Raw}
	if header["deprecated"].Bool() {
		standard := fmt.Sprintf("%s %s is deprecated", version.APIVersion(), resource.Kind.Kind)
		version.Deprecation = cmp.Or(header["deprecationWarning"].Str, standard)
	}
	for _, selectable := range header["selectableFields"].Array() {
		resource.Fields = append(resource.Fields, strings.TrimPrefix(selectable.Get("jsonPath").Str, "."))
	}
	if header["served"].Bool() {
		resource.Versions = append(resource.Versions, version)
	}
	if header["storage"].Bool() {
		resource.Storage = version
	}
	return nil
}

func texts(list gjson.Result) []string {
	var all []string
	for _, item := range list.Array() {
		all = append(all, item.Str)
	}
	return all
}
