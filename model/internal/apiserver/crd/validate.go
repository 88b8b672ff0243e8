package crd

import (
	"context"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
	"k8s.io/apiserver/pkg/warning"

	"github.com/raysim/raysim/model/internal/apiserver/served"
)

func (r *rules) Admit(change served.Change) served.Admitted {
	compiled, err := r.schema()
	if err != nil {
		return served.Admitted{Errors: field.ErrorList{field.InternalError(nil, err)}}
	}
	if compiled.surelyValid(change) {
		return served.Admitted{Object: change.New}
	}
	return compiled.validate(change)
}

// validate checks the whole object, in the order of the real server, and so gives its errors and warnings.
func (s *schema) validate(change served.Change) served.Admitted {
	var warnings warningList
	ctx := warning.WithWarningRecorder(context.Background(), &warnings)
	updated := map[string]any(change.New)
	var old any
	var correlated *common.CorrelatedObject
	var celOptions []cel.Option
	if change.Old != nil {
		old = map[string]any(change.Old)
		correlated = common.NewCorrelatedObject(updated, old, &model.Structural{Structural: s.structural})
		celOptions = append(celOptions, cel.WithRatcheting(correlated))
	}

	errs := s.validateOpenAPI(change, correlated)
	if !change.StatusOnly {
		errs = append(errs, objectmeta.Validate(ctx, nil, updated, s.structural, false)...)
	}
	if len(listtype.ValidateListSetsAndMaps(nil, s.structural, change.Old)) == 0 {
		errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.structural, updated)...)
	}
	switch {
	case s.celTree == nil:
	case slices.ContainsFunc(errs, blocksCEL):
		errs = append(errs, field.Invalid(nil, nil,
			"some validation rules were not checked because the object was invalid; correct the existing errors to complete validation"))
	default:
		broken, _ := s.allCEL().Validate(ctx, nil, s.structural, updated, old, celconfig.RuntimeCELCostBudget, celOptions...)
		errs = append(errs, broken...)
	}
	// The validators walk maps, and a run must not depend on their order.
	slices.SortStableFunc(errs, compareErrors)
	slices.Sort(warnings)
	return served.Admitted{Object: change.New, Warnings: warnings, Errors: errs}
}

func (s *schema) validateOpenAPI(change served.Change, correlated *common.CorrelatedObject) field.ErrorList {
	updated, old := map[string]any(change.New), map[string]any(change.Old)
	if old == nil {
		return validation.ValidateCustomResource(nil, updated, validation.NewSchemaValidatorFromOpenAPI(s.openAPI))
	}
	if !change.StatusOnly {
		validator := validation.NewSchemaValidatorFromOpenAPI(s.openAPI)
		return validation.ValidateCustomResourceUpdate(nil, updated, old, validator, validation.WithRatcheting(correlated))
	}
	statusSchema, declared := s.openAPI.Properties["status"]
	status, present := updated["status"]
	if !declared || !present {
		return nil
	}
	return validation.ValidateCustomResourceUpdate(field.NewPath("status"), status, old["status"],
		validation.NewSchemaValidatorFromOpenAPI(&statusSchema), validation.WithRatcheting(correlated.Key("status")))
}

// blocksCEL reports whether an error means that rules could not safely be evaluated.
func blocksCEL(err *field.Error) bool {
	switch err.Type {
	case field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid:
		return true
	default:
		return false
	}
}

// compareErrors orders by text, with errors about the whole object last.
func compareErrors(a, b *field.Error) int {
	key := func(err *field.Error) []string {
		if err.Field == "<nil>" {
			return []string{"2", err.Error()}
		}
		return []string{"1", err.Error()}
	}
	return slices.Compare(key(a), key(b))
}

type warningList []string

func (w *warningList) AddWarning(_, text string) { *w = append(*w, text) }
