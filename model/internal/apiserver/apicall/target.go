// Package apicall parses calls to an API server, passes them through interceptors, and words their answers.
package apicall

import (
	"mime"
	"net/http"
	"net/url"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/apiserver/served"
	"github.com/raysim/raysim/model/internal/cluster"
)

// Call is a request for a served resource.
type Call struct {
	cluster.Request
	Query   url.Values
	Version *served.Version

	Namespace, Name, Subresource string
}

// Parse finds what a request addresses. It returns nil for discovery, and for whatever is not served.
func Parse(request cluster.Request, catalog *served.Catalog) *Call {
	groupVersion, rest, ok := SplitPath(request.URL.Path)
	if !ok || len(rest) == 0 {
		return nil
	}
	call := &Call{Request: request, Query: request.URL.Query()}
	if len(rest) > 2 && rest[0] == "namespaces" && rest[2] != "status" && rest[2] != "finalize" {
		call.Namespace, rest = rest[1], rest[2:]
	}
	resource := catalog.Plural(schema.GroupResource{Group: groupVersion.Group, Resource: rest[0]})
	if resource == nil || len(rest) > 3 {
		return nil
	}
	rest = append(rest, "", "")
	call.Version, call.Name, call.Subresource = resource.Version(groupVersion.Version), rest[1], rest[2]
	misplaced := resource.Namespaced && call.Namespace == "" && call.Name != "" || !resource.Namespaced && call.Namespace != ""
	if call.Version == nil || misplaced {
		return nil
	}
	return call
}

// SplitPath returns the group and version that a path begins with, and the segments after them.
func SplitPath(path string) (groupVersion schema.GroupVersion, rest []string, ok bool) {
	segments := strings.Split(strings.Trim(path, "/"), "/")
	switch {
	case len(segments) >= 2 && segments[0] == "api":
		return schema.GroupVersion{Version: segments[1]}, segments[2:], true
	case len(segments) >= 3 && segments[0] == "apis":
		return schema.GroupVersion{Group: segments[1], Version: segments[2]}, segments[3:], true
	}
	return groupVersion, nil, false
}

// Ref returns what the URL names.
func (c *Call) Ref() object.Ref {
	return object.Ref{Kind: c.Version.Resource.Kind, Namespace: c.Namespace, Name: c.Name}
}

// MediaType returns the body's type, without parameters.
func (c *Call) MediaType() string {
	if !strings.Contains(c.ContentType, ";") {
		return c.ContentType
	}
	mediaType, _, _ := mime.ParseMediaType(c.ContentType)
	return mediaType
}

// CarriesObject reports whether the body is a whole object.
func (c *Call) CarriesObject() bool { return c.Method == http.MethodPost || c.Method == http.MethodPut }

// Writes reports whether the call may change what is stored.
func (c *Call) Writes() bool { return c.Method != http.MethodGet && !c.Query.Has("dryRun") }

// UpdateVerb returns what the history calls a change that the call makes to an object.
func (c *Call) UpdateVerb() history.Verb {
	if c.Subresource == "status" {
		return history.StatusUpdated
	}
	return history.Updated
}

// MetadataOnly reports whether the client asked for PartialObjectMetadata.
func (c *Call) MetadataOnly() bool { return strings.Contains(c.Accept, "as=PartialObjectMetadata") }

// Concerns returns those of the paths that a call of this sort can write.
func (c *Call) Concerns(paths []string) []string {
	if !c.Version.HasStatus {
		return paths
	}
	var concerned []string
	for _, path := range paths {
		if inStatus := path == "status" || strings.HasPrefix(path, "status."); inStatus == (c.Subresource == "status") {
			concerned = append(concerned, path)
		}
	}
	return concerned
}
