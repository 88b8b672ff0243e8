package served

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/cluster"
)

// Catalog is what one server serves, in order of first installation. The zero value is empty.
type Catalog struct {
	all      []*Resource
	byKind   map[object.Kind]*Resource
	byPlural map[schema.GroupResource]*Resource
}

// Put adds a resource, or replaces the one of its kind.
func (c *Catalog) Put(resource *Resource) {
	if c.byKind == nil {
		c.byKind, c.byPlural = map[object.Kind]*Resource{}, map[schema.GroupResource]*Resource{}
	}
	if old := c.byKind[resource.Kind]; old != nil {
		c.all[slices.Index(c.all, old)] = resource
	} else {
		c.all = append(c.all, resource)
	}
	c.byKind[resource.Kind], c.byPlural[resource.GroupResource()] = resource, resource
}

// All returns every resource.
func (c *Catalog) All() []*Resource { return c.all }

// Kind returns a kind's resource, or nil.
func (c *Catalog) Kind(kind object.Kind) *Resource { return c.byKind[kind] }

// Find returns a kind at a served apiVersion, or for "" at its storage version. It returns nil if there is none.
func (c *Catalog) Find(kind object.Kind, apiVersion string) *Version {
	resource := c.byKind[kind]
	switch {
	case resource == nil:
		return nil
	case apiVersion == "":
		return resource.Storage
	default:
		return resource.Version(apiVersion[strings.LastIndex(apiVersion, "/")+1:])
	}
}

// Plural returns the resource that URLs call by this name, or nil.
func (c *Catalog) Plural(name schema.GroupResource) *Resource { return c.byPlural[name] }

// Resolve finds a kind by any name that kubectl takes. Where two kinds share a name, the earlier wins.
func (c *Catalog) Resolve(name string) (cluster.Resource, bool) {
	name, group, qualified := strings.Cut(strings.ToLower(name), ".")
	for _, r := range c.all {
		named := name == r.Plural || name == r.Singular || name == strings.ToLower(r.Kind.Kind) ||
			slices.Contains(r.ShortNames, name)
		version, afterVersion, _ := strings.Cut(group, ".")
		if named && (!qualified || group == r.Kind.Group || afterVersion == r.Kind.Group && r.Version(version) != nil) {
			return r.describe(), true
		}
	}
	return cluster.Resource{}, false
}

// Resources lists what is served.
func (c *Catalog) Resources() []cluster.Resource {
	resources := make([]cluster.Resource, len(c.all))
	for i, resource := range c.all {
		resources[i] = resource.describe()
	}
	return resources
}

func (r *Resource) describe() cluster.Resource {
	return cluster.Resource{Kind: r.Kind, Resource: r.Storage.GVR(), Namespaced: r.Namespaced, Source: r.Source}
}
