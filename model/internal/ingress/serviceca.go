package ingress

import (
	"encoding/base64"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/cluster"
)

const certificateAnnotation = "service.beta.openshift.io/serving-cert-secret-name"

// startServiceCA keeps a TLS Secret for each Service that asks for one.
func startServiceCA(env *cluster.Env) {
	issue := func(ref object.Ref) {
		service := env.API.Get(ref)
		name := service.Text("metadata", "annotations", certificateAnnotation)
		if name == "" || service.Deleting() || env.API.Get(ref.Sibling(object.Secret, name)) != nil {
			return
		}
		standIn := base64.StdEncoding.EncodeToString([]byte("simulated"))
		_, _ = env.API.Create(history.Kubernetes, object.Object{
			"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/tls", "data": map[string]any{"tls.crt": standIn, "tls.key": standIn},
			"metadata": map[string]any{
				"name": name, "namespace": ref.Namespace,
				"ownerReferences": []any{map[string]any{"apiVersion": "v1", "kind": "Service", "name": ref.Name, "uid": service.UID()}},
			},
		})
	}
	env.API.Watch(object.Service, func(before, after object.Object) { issue(either(before, after).Ref()) })
	env.API.Watch(object.Secret, func(before, after object.Object) {
		if service, owned := before.Owner(object.Service); owned && after == nil {
			issue(service)
		}
	})
}
