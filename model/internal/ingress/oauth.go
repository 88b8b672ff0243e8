package ingress

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/object"
)

const delegatorRole = "system:auth-delegator"

var (
	serviceAccount     = object.Kind{Kind: "ServiceAccount"}
	clusterRoleBinding = object.Kind{Group: "rbac.authorization.k8s.io", Kind: "ClusterRoleBinding"}
)

// proxyProblem says why nobody can log in through a head's OAuth proxy, or returns "". The sidecar finds its Secrets
// and its account by the cluster's name.
func (d *dashboards) proxyProblem(rule rule, rayCluster object.Ref) string {
	api := d.env.API
	certificate := rayCluster.Sibling(object.Secret, rayCluster.Name+"-proxy-tls-secret")
	cookie := rayCluster.Sibling(object.Secret, rayCluster.Name+"-oauth-config")
	account := rayCluster.Sibling(serviceAccount, rayCluster.Name+"-oauth-proxy")
	switch {
	case !d.router.openShift:
		return "the OAuth proxy needs OpenShift's OAuth server"
	case !rule.encrypts:
		return "it speaks plain HTTP to the OAuth proxy, which speaks TLS"
	case api.Get(certificate) == nil:
		return fmt.Sprintf("the OAuth proxy lacks its certificate, %s", certificate)
	case api.Get(cookie).Text("data", "cookie_secret") == "":
		return fmt.Sprintf("the OAuth proxy lacks the cookie_secret of %s", cookie)
	case api.Get(account) == nil:
		return fmt.Sprintf("the OAuth proxy lacks its account, %s", account)
	case !redirectsTo(api.Get(account), rule.source):
		return fmt.Sprintf("a login cannot return to it, because no redirect annotation of %s names it", account)
	case !slices.ContainsFunc(api.List(clusterRoleBinding, ""), func(binding object.Object) bool { return delegatesTo(binding, account) }):
		return fmt.Sprintf("the OAuth proxy cannot review tokens, because no ClusterRoleBinding gives %s the role %s", account, delegatorRole)
	}
	return ""
}

func redirectsTo(account object.Object, route object.Ref) bool {
	for key, value := range account.TextMap("metadata", "annotations") {
		var redirect struct{ Reference struct{ Kind, Name string } }
		if strings.HasPrefix(key, "serviceaccounts.openshift.io/oauth-redirectreference.") && json.Unmarshal([]byte(value), &redirect) == nil &&
			redirect.Reference.Kind == route.Kind.Kind && redirect.Reference.Name == route.Name {
			return true
		}
	}
	return false
}

func delegatesTo(binding object.Object, account object.Ref) bool {
	return binding.Text("roleRef", "name") == delegatorRole && slices.ContainsFunc(binding.List("subjects"), func(subject object.Object) bool {
		return subject.Text("kind") == account.Kind.Kind && subject.Text("namespace") == account.Namespace && subject.Text("name") == account.Name
	})
}
