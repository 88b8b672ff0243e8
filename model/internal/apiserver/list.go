package apiserver

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/raysim/raysim/internal/object"
)

// selection is the part of a kind that a list or a watch asks for.
type selection struct {
	namespace string
	labels    labels.Selector
	fields    fields.Selector
}

func (op *operation) selection() (selection, metav1.ListOptions, error) {
	options, err := op.ListOptions()
	if err != nil {
		return selection{}, options, err
	}
	// ListOptions has checked both selectors.
	s := selection{namespace: op.Namespace, fields: fields.ParseSelectorOrDie(options.FieldSelector)}
	s.labels, _ = labels.Parse(options.LabelSelector)
	if op.Name != "" {
		s.fields = fields.AndSelectors(s.fields, fields.OneTermEqualSelector("metadata.name", op.Name))
	}
	for _, requirement := range s.fields.Requirements() {
		switch name := requirement.Field; {
		case name == "metadata.name" || name == "metadata.namespace" || slices.Contains(op.resource.Fields, name):
		case op.resource.Custom() || op.resource.Fields != nil:
			return s, options, apierrors.NewBadRequest("field label not supported: " + name)
		default:
			_, _, err := runtime.DefaultMetaV1FieldSelectorConversion(name, "")
			return s, options, apierrors.NewBadRequest(err.Error())
		}
	}
	return s, options, nil
}

func (s selection) matches(e *entry) bool {
	return e != nil && (s.namespace == "" || e.object.Namespace() == s.namespace) &&
		s.labels.Matches(labelsOf(e.object.Map("metadata", "labels"))) && s.fields.Matches(fieldsOf(e.object))
}

func (s selection) among(rows []*row) []*entry {
	var entries []*entry
	for _, row := range rows {
		if s.matches(row.current) {
			entries = append(entries, row.current)
		}
	}
	return entries
}

// labelsOf and fieldsOf let selectors read an object in place.
type (
	labelsOf object.Object
	fieldsOf object.Object
)

func (l labelsOf) Has(name string) bool   { return l[name] != nil }
func (l labelsOf) Get(name string) string { return object.Object(l).Text(name) }

func (l labelsOf) Lookup(name string) (string, bool) { return l.Get(name), l.Has(name) }

func (f fieldsOf) Has(string) bool { return true }

func (f fieldsOf) Get(path string) string {
	value := object.Object(f).Get(strings.Split(path, ".")...)
	switch {
	case value != nil:
		return fmt.Sprint(value)
	case path == "spec.unschedulable" || path == "spec.hostNetwork":
		return "false"
	default:
		return ""
	}
}

// bookmark is the content of a continue token.
type bookmark struct {
	ResourceVersion string
	Next            key
}

func (op *operation) list() ([]byte, error) {
	selection, options, err := op.selection()
	if err != nil {
		return nil, err
	}
	rows := op.table.in(op.Namespace)
	meta := metav1.ListMeta{ResourceVersion: op.server.resourceVersion()}
	if options.Continue != "" {
		var from bookmark
		token, err := base64.RawURLEncoding.DecodeString(options.Continue)
		if err == nil {
			err = json.Unmarshal(token, &from)
		}
		if err != nil {
			return nil, apierrors.NewBadRequest("invalid continue token: " + err.Error())
		}
		start, _ := slices.BinarySearchFunc(rows, from.Next, func(r *row, k key) int { return r.key.compare(k) })
		// Pages keep the first one's version, so that a watch from it repeats whatever they missed.
		rows, meta.ResourceVersion = rows[start:], from.ResourceVersion
	}
	entries := selection.among(rows)
	// A list that may come from the cache is never paged.
	if limit := int(options.Limit); limit > 0 && len(entries) > limit && options.ResourceVersion != "0" {
		meta.Continue = base64.RawURLEncoding.EncodeToString(encode(bookmark{meta.ResourceVersion, keyOf(entries[limit].object)}))
		if selection.labels.Empty() && selection.fields.Empty() {
			meta.RemainingItemCount = new(int64(len(entries) - limit))
		}
		entries = entries[:limit]
	}
	return op.view().encodeList(meta, entries), nil
}

func (v view) typeMeta() (apiVersion, kind string) {
	if v.metadataOnly {
		return "meta.k8s.io/v1", "PartialObjectMetadata"
	}
	return v.version.APIVersion(), v.version.Resource.Kind.Kind
}

func (v view) encodeList(meta metav1.ListMeta, entries []*entry) []byte {
	items := make([][]byte, len(entries))
	for i, e := range entries {
		items[i] = v.encode(e)
	}
	apiVersion, kind := v.typeMeta()
	head := fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":%s,"items":[`, apiVersion, kind+"List", encode(meta))
	return slices.Concat(head, bytes.Join(items, []byte(",")), []byte("]}"))
}
