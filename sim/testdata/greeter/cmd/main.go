// Greeter is a small operator, laid out as Kubebuilder would: it keeps a ConfigMap for each Greeting of its class.
package main

import (
	"context"
	"flag"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

var class = flag.String("class", "", "the class of the Greetings to serve")

func main() {
	flag.Parse()
	ctrl.SetLogger(zap.New())
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Client: client.Options{Cache: &client.CacheOptions{Unstructured: true}}})
	if err == nil {
		err = ctrl.NewControllerManagedBy(manager).For(newGreeting()).Owns(&corev1.ConfigMap{}).Complete(greeter{manager.GetClient()})
	}
	if err == nil {
		err = manager.Start(ctrl.SetupSignalHandler())
	}
	ctrl.Log.Error(err, "cannot go on")
	os.Exit(1)
}

func newGreeting() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Greeting"}}
}

type greeter struct{ client.Client }

func (g greeter) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	greeting := newGreeting()
	if err := g.Get(ctx, request.NamespacedName, greeting); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	spec, _, _ := unstructured.NestedStringMap(greeting.Object, "spec")
	greeted, _, _ := unstructured.NestedString(greeting.Object, "status", "greeted")
	if spec["class"] != *class {
		ctrl.Log.Info("Another class has greeted " + greeted)
		return ctrl.Result{}, nil
	}
	switch spec["who"] {
	case "a panic":
		panic("asked to panic")
	case "an exit":
		ctrl.Log.Error(nil, "asked to exit")
		os.Exit(3)
	}

	ctrl.Log.Info("Greeting " + spec["who"])
	config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: request.Name, Namespace: request.Namespace}}
	_, err := ctrl.CreateOrUpdate(ctx, g, config, func() error {
		config.Data = map[string]string{"text": os.Getenv("SALUTATION") + " " + spec["who"]}
		return ctrl.SetControllerReference(greeting, config, g.Scheme())
	})
	if err == nil && greeted != spec["who"] {
		greeting.Object["status"] = map[string]any{"greeted": spec["who"]}
		err = g.Status().Update(ctx, greeting)
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	// An odd period makes it act between the moments at which other controllers do.
	return ctrl.Result{RequeueAfter: 7033 * time.Millisecond}, nil
}
