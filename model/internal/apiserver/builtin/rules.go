package builtin

import (
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	strictjson "sigs.k8s.io/json"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/apiserver/jsontree"
	"github.com/raysim/raysim/model/internal/apiserver/served"
)

// rules are those of the Go type T. Each hook may be nil.
type rules[T any] struct {
	defaults func(o *T)
	// admit completes and validates a creation, for which old is nil, or a change to more than metadata and status.
	admit func(o, old *T, change served.Change) field.ErrorList
	// admitStatus completes a write to the status subresource.
	admitStatus func(o, old object.Object) object.Object
}

func (r rules[T]) Decode(body []byte, _ *served.Memo) (served.Decoded, error) {
	typed := new(T)
	strict, err := strictjson.UnmarshalStrict(body, typed)
	if err != nil {
		return served.Decoded{}, err
	}
	if r.defaults != nil {
		r.defaults(typed)
	}
	decoded := served.Decoded{Object: object.Encode(typed)}
	for _, problem := range strict {
		decoded.Strict = append(decoded.Strict, problem.Error())
	}
	return decoded, nil
}

func (r rules[T]) Admit(change served.Change) served.Admitted {
	if change.StatusOnly && r.admitStatus != nil {
		return served.Admitted{Object: r.admitStatus(change.New, change.Old)}
	}
	if r.admit == nil || change.StatusOnly || change.Old != nil && jsontree.EqualExcept(change.New, change.Old, "metadata") {
		return served.Admitted{Object: change.New}
	}
	var old *T
	typed, err := object.Decode[T](change.New)
	if err == nil && change.Old != nil {
		old, err = object.Decode[T](change.Old)
	}
	if err != nil {
		return served.Admitted{Errors: field.ErrorList{field.InternalError(nil, err)}}
	}
	errs := r.admit(typed, old, change)
	return served.Admitted{Object: object.Encode(typed), Errors: errs}
}

func (rules[T]) Prune(o object.Object) object.Object { return o }

func (rules[T]) Read(o object.Object) object.Object { return o }

var typeConverter = sync.OnceValue(func() managedfields.TypeConverter {
	return applyconfigurations.NewTypeConverter(scheme.Scheme)
})

func (rules[T]) TypeConverter() (managedfields.TypeConverter, error) { return typeConverter(), nil }

func (rules[T]) newObject() runtime.Object { return any(new(T)).(runtime.Object) }

// setDefault fills a field that is zero.
func setDefault[T comparable](target *T, value T) {
	var zero T
	if *target == zero {
		*target = value
	}
}
