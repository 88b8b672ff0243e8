package crd

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apimachinery/pkg/runtime"
	strictjson "sigs.k8s.io/json"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/apiserver/jsontree"
	"github.com/raysim/raysim/model/internal/apiserver/served"
)

// Decode works on one top-level field, or one field of the status, at a time, so that whatever is sent as it was last
// time costs a comparison.
func (r *rules) Decode(body []byte, memo *served.Memo) (served.Decoded, error) {
	compiled, err := r.schema()
	if err != nil {
		return served.Decoded{}, err
	}
	root := gjson.ParseBytes(body)
	if !root.IsObject() || !gjson.Valid(root.Raw) {
		return served.Decoded{}, syntaxError(body)
	}
	if memo == nil {
		memo = &served.Memo{}
	}
	d := decoder{schema: compiled, memo: *memo}
	if d.result.Object, err = d.fields(root, false); err != nil {
		return served.Decoded{}, err
	}
	if d.result.Object.Text("kind") == "" {
		return served.Decoded{}, runtime.NewMissingKindErr(string(body))
	}
	slices.Sort(d.result.Strict)
	slices.Sort(d.result.Lost)
	return d.result, nil
}

func syntaxError(body []byte) error {
	var fields map[string]any
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(body, &fields); err != nil {
		return err
	}
	return errors.New("the body is not a JSON object")
}

// decoder gathers one object's parts.
type decoder struct {
	schema *schema
	memo   served.Memo
	result served.Decoded
}

// fields decodes the object itself, or its status.
func (d *decoder) fields(source gjson.Result, inStatus bool) (fields map[string]any, err error) {
	fields = map[string]any{}
	for key, value := range source.ForEach {
		part := served.Part{InStatus: inStatus, Name: strings.Clone(key.Str)}
		if _, repeated := fields[part.Name]; repeated {
			d.result.Strict = append(d.result.Strict, fmt.Sprintf("duplicate field %q", part))
		}
		if part == (served.Part{Name: "status"}) && value.IsObject() && d.schema.statusDefaults != nil {
			fields[part.Name], err = d.fields(value, true)
		} else {
			err = d.recall(part, key.Raw, value.Raw, fields)
		}
		if err != nil {
			return nil, err
		}
	}
	defaults := d.schema.rootDefaults
	if inStatus {
		defaults = d.schema.statusDefaults
	}
	for name, value := range defaults {
		if _, present := fields[name]; !present {
			fields[name] = value
		}
	}
	return fields, nil
}

// recall adds one part to fields, decoding it only if the memo has something else.
func (d *decoder) recall(part served.Part, quotedName, text string, fields map[string]any) error {
	resourceVersion := ""
	if part == (served.Part{Name: "metadata"}) {
		// The resourceVersion is all that differs between most writes' metadata.
		if version := gjson.Get(text, "resourceVersion"); version.Str != "" {
			text, resourceVersion = text[:version.Index]+`""`+text[version.Index+len(version.Raw):], version.Str
		}
	}
	remembered, found := d.memo[part]
	if !found || remembered.JSON != text {
		document := "{" + quotedName + ":" + text + "}"
		if part.InStatus {
			document = `{"status":` + document + "}"
		}
		decoded, err := d.schema.decodePart(part, []byte(document))
		if err != nil {
			return err
		}
		jsontree.Share(decoded.Object, remembered.Decoded.Object)
		remembered = served.Remembered{JSON: strings.Clone(text), Decoded: decoded}
		d.memo[part] = remembered
	}
	holder := remembered.Decoded.Object
	if part.InStatus {
		holder = holder.Map("status")
	} else if resourceVersion != "" {
		holder = holder.With(strings.Clone(resourceVersion), "metadata", "resourceVersion")
	}
	if value, kept := holder[part.Name]; kept {
		fields[part.Name] = value
	}
	d.result.Strict = append(d.result.Strict, remembered.Decoded.Strict...)
	d.result.Lost = append(d.result.Lost, remembered.Decoded.Lost...)
	return nil
}

// decodePart decodes an object that has only that part. Defaulting may add others, which are to be ignored.
func (s *schema) decodePart(part served.Part, document []byte) (served.Decoded, error) {
	var fields map[string]any
	duplicates, err := strictjson.UnmarshalStrict(document, &fields, strictjson.DisallowDuplicateFields)
	if err != nil {
		return served.Decoded{}, err
	}
	decoded := served.Decoded{Object: fields}
	for _, duplicate := range duplicates {
		decoded.Strict = append(decoded.Strict, duplicate.Error())
	}
	var unknown []string
	switch part {
	case served.Part{Name: "apiVersion"}, served.Part{Name: "kind"}:
	case served.Part{Name: "metadata"}:
		unknown, err = coerceMetadata(fields)
	default:
		if unknown, err = s.prune(fields); len(unknown) > 0 {
			var sent map[string]any
			_ = strictjson.UnmarshalCaseSensitivePreserveInts(document, &sent) // it has decoded once
			decoded.Lost = jsontree.Lost(sent, fields)
		}
		defaulting.Default(fields, s.structural)
	}
	for _, path := range unknown {
		decoded.Strict = append(decoded.Strict, `unknown field "`+path+`"`)
	}
	return decoded, err
}

func coerceMetadata(fields map[string]any) (unknown []string, err error) {
	metadata, _, unknown, err := objectmeta.GetObjectMetaWithOptions(fields, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return nil, err
	}
	return unknown, objectmeta.SetObjectMeta(fields, metadata)
}

// prune changes fields in place.
func (s *schema) prune(fields map[string]any) (unknown []string, err error) {
	unknown = pruning.PruneWithOptions(fields, s.structural, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(fields, s.structural)
	invalid, embedded := objectmeta.CoerceWithOptions(nil, fields, s.structural, false, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	if invalid != nil {
		return nil, invalid
	}
	return append(unknown, embedded...), nil
}

func (r *rules) Prune(o object.Object) object.Object {
	pruned := o.Copy()
	pruned["apiVersion"] = r.version.APIVersion()
	// What is stored stays readable even if its schema or its embedded metadata is not.
	if compiled, err := r.schema(); err == nil {
		_, _ = compiled.prune(pruned)
	}
	return pruned
}

func (r *rules) Read(o object.Object) object.Object {
	read := r.Prune(o)
	if compiled, err := r.schema(); err == nil {
		defaulting.Default(map[string]any(read), compiled.structural)
	}
	return read
}
