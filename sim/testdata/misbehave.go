//go:build ignore

package ray

import (
	"context"
	"os"
	"sync"
	"syscall"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
)

// Reconcile goes wrong in the way that the variable MISBEHAVE names.
func (r *RayServiceReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	result, err := r.ReconcileOriginal(ctx, request)
	switch os.Getenv("MISBEHAVE") {
	case "spin":
		for {
		}
	case "deadlock":
		var mu sync.Mutex
		mu.Lock()
		mu.Lock()
	case "hammer":
		result.RequeueAfter = time.Millisecond
	case "killed":
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case "garble":
		_, _ = syscall.Write(4, []byte("\x03not a report"))
	case "crash":
		go panic("out of the blue")
	case "panic":
		panic("in the loop")
	}
	return result, err
}
