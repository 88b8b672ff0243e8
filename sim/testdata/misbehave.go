//go:build ignore

package ray

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	rayv1 "github.com/ray-project/kuberay/ray-operator/apis/ray/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	case "pods":
		var pods corev1.PodList
		if r.List(ctx, &pods) == nil && len(pods.Items) > 0 {
			meta := metav1.ObjectMeta{GenerateName: "extra-", Namespace: request.Namespace, OwnerReferences: pods.Items[0].OwnerReferences}
			_ = r.Create(ctx, &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{Containers: pods.Items[0].Spec.Containers, Volumes: pods.Items[0].Spec.Volumes}})
		}
	case "clusters":
		var clusters rayv1.RayClusterList
		if r.List(ctx, &clusters) == nil && len(clusters.Items) > 0 {
			meta := metav1.ObjectMeta{GenerateName: "extra-", Namespace: request.Namespace, OwnerReferences: clusters.Items[0].OwnerReferences, Labels: clusters.Items[0].Labels}
			_ = r.Create(ctx, &rayv1.RayCluster{ObjectMeta: meta, Spec: clusters.Items[0].Spec})
		}
	case "crash":
		go panic("out of the blue")
	case "panic":
		panic("in the loop")
	}
	if alarm := alarms[os.Getenv("MISBEHAVE")]; alarm != nil && !rung && alarm() {
		rung = true
		return result, errors.New("the alarm rang")
	}
	return result, err
}

var (
	rung    bool
	began   time.Time
	passes  int
	expired atomic.Bool
	// alarms are ways to keep a deadline of which raysim knows nothing. Each comes when the service has long been idle.
	alarms = map[string]func() bool{
		"since": func() bool {
			if began.IsZero() {
				began = time.Now()
			}
			return time.Since(began) > 411*time.Second
		},
		"after": func() bool {
			if began.IsZero() {
				began = time.Now().Add(411 * time.Second)
			}
			return time.Now().After(began)
		},
		"minute": func() bool { return time.Now().Minute()%60 == 7 },
		"count": func() bool {
			passes++
			return passes > 211
		},
		"timer": func() bool {
			if passes == 0 {
				passes = 1
				time.AfterFunc(411*time.Second, func() { expired.Store(true) })
			}
			return expired.Load()
		},
	}
)
