package apiserver

import (
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/apiserver/jsontree"
	"github.com/raysim/raysim/model/internal/apiserver/served"
)

// entry is one state of an object.
type entry struct {
	// object is what reads return, at the storage version.
	object object.Object
	// persisted is what etcd would hold. It differs from object where today's CRD defaults or hides a field.
	persisted object.Object
	// valid means that object passed today's rules with no warning.
	valid bool

	// line is the object encoded on first use, inside a watch event of eventType (or else Modified), so that the
	// response and the event share their bytes.
	eventType watch.EventType
	line      []byte
	// encoded is shared by all the states of one object.
	encoded encodings
}

func entryOf(o object.Object) *entry { return &entry{object: o, persisted: o} }

func (e *entry) setResourceVersion(version string) {
	same := jsontree.Same(map[string]any(e.object), map[string]any(e.persisted))
	e.object = e.object.With(version, "metadata", "resourceVersion")
	if same {
		e.persisted = e.object
	} else {
		e.persisted = e.persisted.With(version, "metadata", "resourceVersion")
	}
}

// at returns the object as a served version shows it.
func (e *entry) at(version *served.Version) object.Object {
	if version == version.Resource.Storage {
		return e.object
	}
	return version.Rules.Prune(e.object)
}

// view is the form in which a client wants objects.
type view struct {
	version      *served.Version
	metadataOnly bool
}

func (v view) stored() bool { return !v.metadataOnly && v.version == v.version.Resource.Storage }

func (v view) encode(e *entry) []byte {
	switch {
	case v.version.Resource.Kind == object.EventV1 && v.stored():
		return encode(e.object) // there are many, and none is read again
	case v.stored():
		line := e.event()
		end := len(line) - len(eventEnd)
		return line[len(eventStart(e.eventType)):end:end]
	case v.metadataOnly:
		return encode(object.Object{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadata", "metadata": e.object["metadata"]})
	default:
		return encode(e.at(v.version))
	}
}

func (v view) event(eventType watch.EventType, e *entry) []byte {
	if v.stored() {
		if line := e.event(); e.eventType == eventType {
			return line
		}
	}
	return eventLine(eventType, v.encode(e))
}

const eventEnd = "}\n"

func eventStart(eventType watch.EventType) string {
	return `{"type":"` + string(eventType) + `","object":`
}

func eventLine(eventType watch.EventType, encoded []byte) []byte {
	return slices.Concat([]byte(eventStart(eventType)), encoded, []byte(eventEnd))
}

func (e *entry) event() []byte {
	if e.line != nil {
		return e.line
	}
	if e.eventType == "" {
		e.eventType = watch.Modified
	}
	if e.encoded == nil {
		e.encoded = encodings{}
	}
	pieces := e.encoded.appendFields([]string{eventStart(e.eventType)}, e.object, false)
	size := len(eventEnd)
	for _, piece := range pieces {
		size += len(piece)
	}
	e.line = make([]byte, 0, size)
	for _, piece := range append(pieces, eventEnd) {
		e.line = append(e.line, piece...)
	}
	return e.line
}

// encodings holds the JSON that each part of an object was last encoded to, name included.
type encodings map[served.Part]encoding

type encoding struct {
	value any
	text  string
}

// appendFields encodes the object itself, or its status, reusing the JSON of each part that has not changed.
func (known encodings) appendFields(pieces []string, fields map[string]any, inStatus bool) []string {
	pieces = append(slices.Grow(pieces, 2*len(fields)+2), "{")
	for i, name := range slices.Sorted(maps.Keys(fields)) {
		if i > 0 {
			pieces = append(pieces, ",")
		}
		part, value := served.Part{InStatus: inStatus, Name: name}, fields[name]
		if status, isMap := value.(map[string]any); isMap && part == (served.Part{Name: "status"}) {
			pieces = known.appendFields(append(pieces, `"status":`), status, true)
			continue
		}
		last, found := known[part]
		if !found || !jsontree.Equal(last.value, value) {
			last.text = string(encode(name)) + ":" + string(encode(value))
		}
		known[part] = encoding{value, last.text}
		pieces = append(pieces, last.text)
	}
	return append(pieces, "}")
}

// encode takes a value that came from JSON.
func encode(value any) []byte {
	encoded, err := json.Marshal(value)
	must(err)
	return encoded
}
