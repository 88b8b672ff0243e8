package apicall

import (
	"encoding/json"
	"errors"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/raysim/raysim/model/internal/cluster"
)

// Answer encodes an API type as a response.
func Answer[T any](status int, body T) cluster.Response {
	encoded, err := json.Marshal(body)
	if err != nil {
		panic(err) // API types always encode
	}
	return cluster.Response{Status: status, Body: encoded}
}

// Failure answers with an error.
func Failure(err error) cluster.Response {
	status := AsStatusError(err).ErrStatus
	status.Kind, status.APIVersion = "Status", "v1"
	return Answer(int(status.Code), status)
}

// AsStatusError gives any error the form that a client would see.
func AsStatusError(err error) *apierrors.StatusError {
	var known *apierrors.StatusError
	if errors.As(err, &known) {
		return known
	}
	return NewError(http.StatusInternalServerError, metav1.StatusReasonUnknown, err.Error())
}

// NewError returns an error that has no details.
func NewError(code int32, reason metav1.StatusReason, message string) *apierrors.StatusError {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}}
}

// NotServed is the error for a path that leads nowhere.
func NotServed() *apierrors.StatusError {
	return NewError(http.StatusNotFound, metav1.StatusReasonNotFound, "the server could not find the requested resource")
}
