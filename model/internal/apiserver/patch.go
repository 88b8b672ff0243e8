package apiserver

import (
	"net/http"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/apiserver/apicall"
)

func (op *operation) patch(patchType types.PatchType, patch []byte) (*entry, error) {
	accepted := []string{string(types.JSONPatchType), string(types.MergePatchType), string(types.ApplyYAMLPatchType)}
	if !op.resource.Custom() {
		accepted = slices.Insert(accepted, 2, string(types.StrategicMergePatchType))
	}
	if !slices.Contains(accepted, string(patchType)) {
		return nil, unsupportedMediaType(accepted...)
	}
	if patchType == types.ApplyYAMLPatchType {
		return op.apply(patch)
	}
	current, err := op.current()
	if err != nil {
		return nil, err
	}
	patched, err := op.patchJSON(patchType, view{version: op.Version}.encode(current), patch)
	if err != nil {
		return nil, err
	}
	o, err := op.decode(patched)
	if err != nil {
		return nil, apierrors.NewInvalid(object.Kind{}, "", field.ErrorList{field.Invalid(field.NewPath("patch"), string(patched), err.Error())})
	}
	if o, err = op.address(o); err != nil {
		return nil, err
	}
	return op.update(o, current)
}

func (op *operation) patchJSON(patchType types.PatchType, original, patch []byte) (patched []byte, err error) {
	switch patchType {
	case types.JSONPatchType:
		var steps jsonpatch.Patch
		if steps, err = jsonpatch.DecodePatch(patch); err != nil {
			break
		}
		if patched, err = steps.Apply(original); err != nil {
			return nil, apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", err.Error(), 0, false)
		}
	case types.MergePatchType:
		patched, err = jsonpatch.MergePatch(original, patch)
	default:
		patched, err = strategicpatch.StrategicMergePatch(original, patch, op.resource.New())
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return patched, nil
}

func unsupportedMediaType(accepted ...string) error {
	return apicall.NewError(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType,
		"the body of the request was in an unknown format - accepted media types include: "+strings.Join(accepted, ", "))
}
