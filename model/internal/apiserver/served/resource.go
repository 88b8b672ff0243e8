// Package served describes the kinds that an API server serves, and finds them by name.
package served

import (
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/raysim/raysim/internal/object"
)

// Resource is a kind in all its versions.
type Resource struct {
	Kind                   object.Kind
	Plural, Singular       string
	ShortNames, Categories []string
	Namespaced             bool
	// Versions are the served ones.
	Versions []*Version
	Storage  *Version

	// Definition is the spec of the CRD, as JSON, and empty for a kind that has none.
	Definition string
	// Source names the CRDs in reports.
	Source string

	Traits
}

// Traits are the ways in which Kubernetes treats one kind differently from another.
type Traits struct {
	// ValidName defaults to the rule for DNS subdomains.
	ValidName validation.ValidateNameFunc
	// Fields can be selected on, besides name and namespace.
	Fields []string
	// New returns an empty object of the kind's Go type. It is nil for custom resources.
	New func() runtime.Object

	HasGeneration    bool
	CreatesOnUpdate  bool
	CreatesStatus    bool
	ReturnsDeleted   bool
	OrphansByDefault bool
	// NeedsResourceVersion refuses unconditional updates.
	NeedsResourceVersion bool
}

// Custom reports whether a CRD defines the kind.
func (r *Resource) Custom() bool { return r.Definition != "" }

// GroupResource returns the name that errors use.
func (r *Resource) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Kind.Group, Resource: r.Plural}
}

// Version returns the served version of that name, or nil.
func (r *Resource) Version(name string) *Version {
	for _, version := range r.Versions {
		if version.Name == name {
			return version
		}
	}
	return nil
}

// Version is a kind at one version.
type Version struct {
	Resource  *Resource
	Name      string
	HasStatus bool
	// Deprecation is the warning that every call gets.
	Deprecation string
	Rules       Rules
}

// GVK returns the group, version and kind.
func (v *Version) GVK() schema.GroupVersionKind { return v.Resource.Kind.WithVersion(v.Name) }

// GVR returns the group, version and resource.
func (v *Version) GVR() schema.GroupVersionResource {
	return v.Resource.GroupResource().WithVersion(v.Name)
}

// APIVersion returns what objects carry as apiVersion.
func (v *Version) APIVersion() string { return v.GVK().GroupVersion().String() }

// Rules are what a version's schema or Go type does to objects. No method changes an object that it is given.
type Rules interface {
	// Decode reads, prunes and defaults a JSON object. memo may be nil.
	Decode(body []byte, memo *Memo) (Decoded, error)
	// Admit completes and validates all but the metadata of an object that is about to be stored.
	Admit(change Change) Admitted
	// Prune returns an object of any version without the fields that this one lacks.
	Prune(o object.Object) object.Object
	// Read is Prune followed by defaulting, as when an object comes out of storage.
	Read(o object.Object) object.Object
	// TypeConverter gives server-side apply the schema.
	TypeConverter() (managedfields.TypeConverter, error)
}

// Decoded is a request's object.
type Decoded struct {
	Object object.Object
	// Strict lists unknown and duplicate fields, in the API server's words.
	Strict []string
	// Lost lists the paths that held something and that the CRD lacks.
	Lost []string
}

// Part is a top-level field, or a field of the status.
type Part struct {
	InStatus bool
	Name     string
}

func (p Part) String() string {
	if p.InStatus {
		return "status." + p.Name
	}
	return p.Name
}

// Memo remembers how the parts of one object were last decoded, since most writes repeat most of them.
// It belongs to one version of one definition.
type Memo map[Part]Remembered

// Remembered is a part's JSON and what came of it.
type Remembered struct {
	JSON    string
	Decoded Decoded
}

// Change is a write under way.
type Change struct {
	// Old is nil on creation.
	New, Old object.Object
	// StatusOnly marks a write to the status subresource.
	StatusOnly bool
	// OldIsValid means that Old passed these rules with no warning.
	OldIsValid bool
	// Siblings lists the kind's stored objects.
	Siblings func() []object.Object
}

// Admitted is the object to store, unless there are errors.
type Admitted struct {
	Object   object.Object
	Warnings []string
	Errors   field.ErrorList
}
