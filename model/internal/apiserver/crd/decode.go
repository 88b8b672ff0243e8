package crd

import (
	"errors"
	"fmt"
	"maps"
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

// Decode works on one top-level field at a time, so that a field sent as it was last time costs a comparison.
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
	whole := served.Decoded{Object: object.Object{}}
	for key, value := range root.ForEach {
		part, err := compiled.recall(key, value, *memo)
		if err != nil {
			return served.Decoded{}, err
		}
		if _, repeated := whole.Object[key.Str]; repeated {
			whole.Strict = append(whole.Strict, fmt.Sprintf("duplicate field %q", key.Str))
		}
		maps.Copy(whole.Object, part.Object)
		whole.Strict = append(whole.Strict, part.Strict...)
		whole.Lost = append(whole.Lost, part.Lost...)
	}
	if whole.Object.Text("kind") == "" {
		return served.Decoded{}, runtime.NewMissingKindErr(string(body))
	}
	compiled.defaultAbsent(whole.Object)
	slices.Sort(whole.Strict)
	slices.Sort(whole.Lost)
	return whole, nil
}

func syntaxError(body []byte) error {
	var fields map[string]any
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(body, &fields); err != nil {
		return err
	}
	return errors.New("the body is not a JSON object")
}

// recall decodes one top-level field, unless memo has it.
func (s *schema) recall(key, value gjson.Result, memo served.Memo) (served.Decoded, error) {
	text, resourceVersion := value.Raw, ""
	if key.Str == "metadata" {
		// The resourceVersion is all that differs between most writes' metadata.
		if version := gjson.Get(text, "resourceVersion"); version.Str != "" {
			text, resourceVersion = text[:version.Index]+`""`+text[version.Index+len(version.Raw):], version.Str
		}
	}
	remembered, found := memo[key.Str]
	if !found || remembered.JSON != text {
		part, err := s.decodePart(key.Str, []byte("{"+key.Raw+":"+text+"}"))
		if err != nil {
			return part, err
		}
		remembered = served.Remembered{JSON: text, Decoded: part}
		memo[strings.Clone(key.Str)] = remembered
	}
	part := remembered.Decoded
	if resourceVersion != "" {
		part.Object = part.Object.With(strings.Clone(resourceVersion), "metadata", "resourceVersion")
	}
	return part, nil
}

// decodePart decodes an object that has only the named field.
func (s *schema) decodePart(name string, document []byte) (served.Decoded, error) {
	var fields map[string]any
	duplicates, err := strictjson.UnmarshalStrict(document, &fields, strictjson.DisallowDuplicateFields)
	if err != nil {
		return served.Decoded{}, err
	}
	part := served.Decoded{Object: fields}
	for _, duplicate := range duplicates {
		part.Strict = append(part.Strict, duplicate.Error())
	}
	var unknown []string
	switch name {
	case "apiVersion", "kind":
	case "metadata":
		unknown, err = coerceMetadata(fields)
	default:
		if unknown, err = s.prune(fields); len(unknown) > 0 {
			var sent map[string]any
			_ = strictjson.UnmarshalCaseSensitivePreserveInts(document, &sent) // it has decoded once
			part.Lost = jsontree.Lost(sent, fields)
		}
		if property, declared := s.structural.Properties[name]; declared {
			only := structuralschema.Structural{Properties: map[string]structuralschema.Structural{name: property}}
			defaulting.Default(fields, &only)
		}
	}
	for _, path := range unknown {
		part.Strict = append(part.Strict, `unknown field "`+path+`"`)
	}
	return part, err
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

// defaultAbsent adds the top-level fields that have defaults, such as a Gateway's status.
func (s *schema) defaultAbsent(fields map[string]any) {
	for name, property := range s.structural.Properties {
		if _, present := fields[name]; !present && property.Default.Object != nil {
			fields[name] = runtime.DeepCopyJSONValue(property.Default.Object)
			defaulting.Default(fields[name], &property)
		}
	}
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
