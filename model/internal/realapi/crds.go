package realapi

import (
	"fmt"
	"net/http"
	"path"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/apiserver/crd"
	"github.com/raysim/raysim/model/internal/apiserver/served"
)

const definitionsPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"

// InstallCRDs creates or replaces definitions, and returns once they are served. That takes seconds.
func (s *Server) InstallCRDs(source string, definitions [][]byte) error {
	resources, err := crd.ParseAll(source, definitions, &s.catalog)
	if err != nil {
		return err
	}
	s.applyChanges()
	// All are sent before any is waited for, so that the waits overlap.
	var waits []func() error
	newKinds := false
	for i, resource := range resources {
		old := s.catalog.Kind(resource.Kind)
		if old != nil && old.Definition == resource.Definition {
			old.Source = source
			continue
		}
		newKinds = newKinds || old == nil
		wait, err := s.install(resource, definitions[i])
		if err != nil {
			return fmt.Errorf("the %s CRDs: definition %s: %w", source, resource.GroupResource(), err)
		}
		waits = append(waits, wait)
	}
	for _, wait := range waits {
		if err := wait(); err != nil {
			return fmt.Errorf("the %s CRDs: %w", source, err)
		}
	}
	if !newKinds {
		return nil
	}
	if err := s.plane.RestartControllers(); err != nil {
		return err
	}
	return s.awaitCollector()
}

// install sends a definition, and returns a function that waits for it to take effect.
func (s *Server) install(resource *served.Resource, definition []byte) (wait func() error, err error) {
	m := s.mirrors[resource.Kind]
	if m == nil {
		if _, err := s.fetch(http.MethodPost, definitionsPath, "", definition); err != nil {
			return nil, err
		}
		s.catalog.Put(resource)
		return func() error { return s.awaitEstablished(resource) }, nil
	}
	changed, err := s.replaceDefinition(resource, definition)
	if err != nil {
		return nil, err
	}
	s.catalog.Put(resource)
	m.resource = resource
	// The server ends the kind's watches once it serves the new schema, and the mirror then reads everything again.
	lists := m.lists
	return func() error { return s.await(m, nil, func() bool { return !changed || m.lists > lists }) }, nil
}

func (s *Server) replaceDefinition(resource *served.Resource, definition []byte) (changed bool, err error) {
	location := path.Join(definitionsPath, resource.GroupResource().String())
	wanted, err := decode(definition)
	if err != nil {
		return false, err
	}
	err = s.poll(func() (bool, error) {
		old, err := s.fetch(http.MethodGet, location, "", nil)
		if err != nil {
			return false, err
		}
		body, err := json.Marshal(wanted.With(old.Get("metadata", "resourceVersion"), "metadata", "resourceVersion"))
		if err != nil {
			return false, err
		}
		updated, err := s.fetch(http.MethodPut, location, "", body)
		if apierrors.IsConflict(err) {
			return false, nil
		}
		changed = updated.Int("metadata", "generation") != old.Int("metadata", "generation")
		return true, err
	})
	return changed, err
}

func (s *Server) awaitEstablished(resource *served.Resource) error {
	location := path.Join(definitionsPath, resource.GroupResource().String())
	err := s.poll(func() (bool, error) {
		definition, err := s.fetch(http.MethodGet, location, "", nil)
		established := slices.IndexFunc(definition.List("status", "conditions"), func(condition object.Object) bool {
			return condition.Text("type") == "Established" && condition.Text("status") == "True"
		})
		if established < 0 {
			return false, err
		}
		// For 5 s after this time, the server holds each creation for 2 s, which would stall the engine.
		backdate := fmt.Appendf(nil, `[{"op": "replace", "path": "/status/conditions/%d/lastTransitionTime", "value": "2000-01-01T00:00:00Z"}]`, established)
		_, err = s.fetch(http.MethodPatch, location+"/status", string(types.JSONPatchType), backdate)
		return true, err
	})
	if err == nil {
		err = s.poll(func() (bool, error) { return s.discoverable(resource), nil })
	}
	if err != nil {
		return fmt.Errorf("waiting for %s to be served: %w", resource.GroupResource(), err)
	}
	return s.addMirror(resource)
}

func (s *Server) discoverable(resource *served.Resource) bool {
	groups, _ := s.fetch(http.MethodGet, "/apis", "", nil)
	list, _ := s.fetch(http.MethodGet, path.Dir(pathOf(resource.Storage, "")), "", nil)
	named := func(name string) func(object.Object) bool {
		return func(entry object.Object) bool { return entry.Text("name") == name }
	}
	return slices.ContainsFunc(groups.List("groups"), named(resource.Kind.Group)) &&
		slices.ContainsFunc(list.List("resources"), named(resource.Plural))
}

// awaitCollector leaves the garbage collector something to collect, and waits until it has.
func (s *Server) awaitCollector() error {
	if !s.collects {
		return nil
	}
	const configMaps = "/api/v1/namespaces/kube-system/configmaps"
	bait, err := s.fetch(http.MethodPost, configMaps, "", []byte(`{"metadata": {"generateName": "raysim-garbage-",
		"ownerReferences": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "absent", "uid": "absent"}]}}`))
	if err == nil {
		err = s.poll(func() (bool, error) {
			_, err := s.fetch(http.MethodGet, path.Join(configMaps, bait.Name()), "", nil)
			return apierrors.IsNotFound(err), nil
		})
	}
	if err != nil {
		return fmt.Errorf("waiting for kube-controller-manager: %w\n%s", err, s.plane.Log("kube-controller-manager"))
	}
	return nil
}
