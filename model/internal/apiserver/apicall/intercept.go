package apicall

import (
	"cmp"
	"errors"
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/cluster"
)

var errUnanswered = errors.New("an interceptor neither answered the call nor let it proceed")

// Chain is a list of interceptors, outermost first. It stands in for client-go's Fake, which copies and keeps every
// action.
type Chain []cluster.Interceptor

// Run passes a call through the chain to serve. sent is the object of a creation or an update.
func (chain Chain) Run(call *Call, sent object.Object, serve func() (cluster.Response, error)) cluster.Response {
	var response cluster.Response
	outcome := errUnanswered
	proceed := func() error {
		response, outcome = serve()
		return outcome
	}
	if len(chain) > 0 {
		parsed := cluster.Call{Actor: call.Actor, Ref: call.Ref(), Action: call.action(sent)}
		parsed.Ref.Name = cmp.Or(parsed.Ref.Name, sent.Name())
		for _, interceptor := range slices.Backward(chain) {
			inner := proceed
			proceed = func() error { return interceptor(parsed, inner) }
		}
	}
	err := proceed()
	if err == nil {
		err = outcome
	}
	if err != nil {
		failure := Failure(err)
		failure.Warnings = response.Warnings
		return failure
	}
	return response
}

// action leaves out options that do not parse. The server refuses those when the call proceeds.
func (c *Call) action(sent object.Object) clienttesting.Action {
	resource := c.Version.GVR()
	switch c.Method {
	case http.MethodPost:
		body := &unstructured.Unstructured{Object: sent}
		return clienttesting.NewCreateSubresourceAction(resource, c.Name, c.Subresource, c.Namespace, body)
	case http.MethodPut:
		body := &unstructured.Unstructured{Object: sent}
		return clienttesting.NewUpdateSubresourceAction(resource, c.Subresource, c.Namespace, body)
	case http.MethodPatch:
		patchType := types.PatchType(c.MediaType())
		return clienttesting.NewPatchSubresourceAction(resource, c.Namespace, c.Name, patchType, c.Body, c.Subresource)
	case http.MethodDelete:
		options, _ := c.DeleteOptions()
		if c.Name != "" {
			return clienttesting.NewDeleteActionWithOptions(resource, c.Namespace, c.Name, options)
		}
		listOptions, _ := c.ListOptions()
		return clienttesting.NewDeleteCollectionActionWithOptions(resource, c.Namespace, options, listOptions)
	}
	options, _ := c.ListOptions()
	switch {
	case options.Watch:
		return clienttesting.NewWatchActionWithOptions(resource, c.Namespace, options)
	case c.Name == "":
		return clienttesting.NewListActionWithOptions(resource, c.Version.GVK(), c.Namespace, options)
	default:
		return clienttesting.NewGetSubresourceAction(resource, c.Namespace, c.Subresource, c.Name)
	}
}
