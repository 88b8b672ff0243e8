package crd

import (
	"context"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/raysim/raysim/model/internal/apiserver/jsontree"
	"github.com/raysim/raysim/model/internal/apiserver/served"
)

// surelyValid runs the same validators as validate, on only the values that changed, and compiles only the CEL rules
// that those values meet. It never refuses a write: false means that validate must decide.
func (s *schema) surelyValid(change served.Change) bool {
	var updated, old any = map[string]any(change.New), nil
	if change.Old != nil {
		old = map[string]any(change.Old)
	}
	changed := changedFields(change.New, change.Old)
	delete(changed, "metadata")
	if status, isMap := changed["status"].(map[string]any); isMap {
		changed["status"] = changedFields(status, change.Old.Map("status"))
	}
	return changesFit(s.openAPI, updated, old) &&
		len(objectmeta.Validate(context.Background(), nil, changed, s.structural, false)) == 0 &&
		len(listtype.ValidateListSetsAndMaps(nil, s.structural, changed)) == 0 &&
		s.celTree.holds(updated, old, change.OldIsValid)
}

func changedFields(fields, old map[string]any) map[string]any {
	changed := map[string]any{}
	for name, value := range fields {
		if !jsontree.Equal(value, old[name]) {
			changed[name] = value
		}
	}
	return changed
}

// changesFit skips what is unchanged, whose errors ratcheting would forgive.
func changesFit(schema *spec.Schema, value, old any) bool {
	fields, isMap := value.(map[string]any)
	oldFields, wasMap := old.(map[string]any)
	if !isMap || !wasMap || !constrainsOnlyFields(schema) {
		return validate.NewSchemaValidator(schema, nil, "", strfmt.Default).Validate(value).IsValid()
	}
	for _, name := range schema.Required {
		if _, present := fields[name]; !present {
			return false
		}
	}
	for name, field := range fields {
		oldField, existed := oldFields[name]
		if existed && jsontree.Equal(field, oldField) {
			continue
		}
		fits := true
		if property, declared := schema.Properties[name]; declared {
			fits = changesFit(&property, field, oldField)
		} else if others := schema.AdditionalProperties; others != nil {
			fits = others.Schema != nil && changesFit(others.Schema, field, oldField)
		}
		if !fits {
			return false
		}
	}
	return true
}

func constrainsOnlyFields(s *spec.Schema) bool {
	return s.Type.Contains("object") && len(s.AllOf)+len(s.AnyOf)+len(s.OneOf)+len(s.Enum) == 0 &&
		s.Not == nil && s.MinProperties == nil && s.MaxProperties == nil
}

// celNode is a place in a schema that has CEL rules, there or below.
type celNode struct {
	// validator is nil where only descendants have rules.
	validator  func() *cel.Validator
	properties map[string]*celNode
	// elements stands for a list's items or a map's values.
	elements *celNode
	// transitional means that a rule here or below reads oldSelf.
	transitional bool
}

func newCELNode(s *structuralschema.Structural, isRoot bool) *celNode {
	if s == nil {
		return nil
	}
	node := &celNode{elements: newCELNode(s.Items, false)}
	if s.AdditionalProperties != nil {
		node.elements = newCELNode(s.AdditionalProperties.Structural, false)
	}
	node.transitional = node.elements != nil && node.elements.transitional
	var property structuralschema.Structural
	for name := range s.Properties {
		property = s.Properties[name]
		if child := newCELNode(&property, false); child != nil {
			if node.properties == nil {
				node.properties = map[string]*celNode{}
			}
			node.properties[name] = child
			node.transitional = node.transitional || child.transitional
		}
	}
	// The library must see a whole subtree to pair a list's old items with its new ones, or to follow allOf.
	whole := s.Items != nil && node.transitional || s.ValueValidation != nil && hasNestedRules(s.ValueValidation.AllOf)
	if !whole && len(s.XValidations) == 0 {
		if node.elements == nil && node.properties == nil {
			return nil
		}
		return node
	}
	node.transitional = node.transitional || whole || slices.ContainsFunc(s.XValidations, readsOldSelf)
	if whole {
		node.elements, node.properties = nil, nil
	}
	subtree := *s
	node.validator = sync.OnceValue(func() *cel.Validator {
		own := &subtree
		if !whole {
			own = subtree.DeepCopy()
			stripper := structuralschema.Visitor{Structural: func(s *structuralschema.Structural) bool {
				s.XValidations = nil
				return true
			}}
			stripper.Visit(own)
			own.XValidations = subtree.XValidations
		}
		return cel.NewValidator(own, isRoot || own.XEmbeddedResource, celconfig.PerCallLimit)
	})
	return node
}

func readsOldSelf(rule apiextensionsv1.ValidationRule) bool {
	return strings.Contains(rule.Rule, "oldSelf")
}

func hasNestedRules(schemas []structuralschema.NestedValueValidation) bool {
	found := false
	finder := structuralschema.Visitor{NestedValueValidation: func(nested *structuralschema.NestedValueValidation) bool {
		found = found || len(nested.XValidations) > 0
		return false
	}}
	if len(schemas) > 0 {
		finder.Visit(&structuralschema.Structural{ValueValidation: &structuralschema.ValueValidation{AllOf: schemas}})
	}
	return found
}

// holds reports whether every rule that value meets is true.
func (n *celNode) holds(value, old any, oldIsValid bool) bool {
	if n == nil || value == nil || oldIsValid && jsontree.Equal(value, old) {
		return true
	}
	if n.validator != nil {
		if errs, _ := n.validator().Validate(context.Background(), nil, nil, value, old, celconfig.RuntimeCELCostBudget); len(errs) > 0 {
			return false
		}
	}
	switch value := value.(type) {
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool { return !n.elements.holds(item, nil, false) })
	case map[string]any:
		oldFields, _ := old.(map[string]any)
		for name, field := range value {
			if !n.properties[name].holds(field, oldFields[name], oldIsValid) || !n.elements.holds(field, oldFields[name], oldIsValid) {
				return false
			}
		}
	}
	return true
}
