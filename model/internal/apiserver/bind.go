package apiserver

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/raysim/raysim/model/history"
)

// bind assigns a pod to a node, and marks it scheduled.
func (op *operation) bind(node string) error {
	if node == "" {
		return apierrors.NewBadRequest("target.name: Required value")
	}
	current, err := op.current()
	if err != nil {
		return err
	}
	pod := current.object
	refuse := func(reason error) error {
		return apierrors.NewConflict(corev1.Resource("pods/binding"), op.Name, reason)
	}
	switch assigned := pod.Text("spec", "nodeName"); {
	case pod.Deleting():
		return refuse(fmt.Errorf("pod %s is being deleted, cannot be assigned to a host", op.Name))
	case assigned != "":
		return refuse(fmt.Errorf("pod %s is already assigned to node %q", op.Name, assigned))
	case len(pod.List("spec", "schedulingGates")) > 0:
		return refuse(fmt.Errorf("pod %s has non-empty .spec.schedulingGates", op.Name))
	case op.dryRun:
		return nil
	}
	var conditions []any
	for _, condition := range pod.List("status", "conditions") {
		if condition.Text("type") != string(corev1.PodScheduled) {
			conditions = append(conditions, map[string]any(condition))
		}
	}
	conditions = append(conditions, map[string]any{
		"type": string(corev1.PodScheduled), "status": "True", "lastProbeTime": nil, "lastTransitionTime": timestamp(op.server.now()),
	})
	next := entryOf(pod.With(node, "spec", "nodeName").With(conditions, "status", "conditions"))
	op.server.store(op.table, next)
	op.server.report(op.Actor, history.Updated, pod, next.object)
	return nil
}
