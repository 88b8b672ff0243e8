package blindspots

import (
	"cmp"
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/object"
)

const given = "What it names is in the input, or need not exist"

// missing is for a field that holds the name of an object, when the input lacks that object.
func missing(kind object.Kind, names string) rule {
	return blind(missingReference, names).when(lacks(kind)).about(func(s site) string { return nameOf(s.named(kind)) })
}

// named returns the object that the site's value names.
func (s site) named(kind object.Kind) object.Ref {
	if kind.Group != "" {
		return object.Ref{Kind: kind, Name: s.text()} // the classes have no namespace
	}
	return object.Ref{Kind: kind, Namespace: cmp.Or(s.parent.Text("namespace"), s.owner.Namespace), Name: s.text()}
}

// target returns the object of the input that the site's value names, or nil.
func (s site) target(kind object.Kind) object.Object {
	wanted := s.named(kind)
	if wanted.Namespace != "" {
		return s.input[wanted]
	}
	for ref, o := range s.input {
		if ref.Kind == kind && ref.Name == wanted.Name {
			return o
		}
	}
	return nil
}

func lacks(kind object.Kind) func(site) bool {
	return func(s site) bool {
		ref := s.named(kind)
		builtIn := kind == object.ServiceAccount && ref.Name == "default" || kind == object.ConfigMap && ref.Name == "kube-root-ca.crt" ||
			kind == object.PriorityClass && (ref.Name == "system-cluster-critical" || ref.Name == "system-node-critical")
		return !builtIn && !s.parent.Bool("optional") && s.target(kind) == nil && !s.made[ref] && (kind != object.Secret || !s.input.makes(ref, s.parent.Text("key")))
	}
}

// makes reports whether a well-known controller would make a Secret from one of the input's objects, with that key if one is given.
func (in input) makes(secret object.Ref, key string) bool {
	for ref, o := range in {
		name, hasKey := "", true
		switch ref.Kind.String() {
		case "ExternalSecret.external-secrets.io":
			if policy := o.Text("spec", "target", "creationPolicy"); policy == "Merge" || policy == "None" {
				continue // it leaves the making to someone else
			}
			name = cmp.Or(o.Text("spec", "target", "name"), ref.Name)
			hasKey = o.Get("spec", "dataFrom") != nil || o.Get("spec", "target", "template") != nil || o.Get("spec", "data") == nil ||
				slices.ContainsFunc(o.List("spec", "data"), func(entry object.Object) bool { return entry.Text("secretKey") == key })
		case "SealedSecret.bitnami.com":
			name, hasKey = ref.Name, o.Get("spec", "encryptedData", key) != nil || o.Get("spec", "template", "data", key) != nil
		case "Certificate.cert-manager.io":
			name = o.Text("spec", "secretName")
		}
		if ref.Sibling(object.Secret, name) == secret && (hasKey || key == "") {
			return true
		}
	}
	return false
}

// hasIssuer reports whether cert-manager makes the certificates of a Gateway or Ingress.
func hasIssuer(s site) bool {
	annotations := s.object().TextMap("metadata", "annotations")
	return annotations["cert-manager.io/issuer"] != "" || annotations["cert-manager.io/cluster-issuer"] != ""
}

// reachesRunningPods reports whether a Ray pod uses the site's Secret or ConfigMap, and runs on through its edit.
func reachesRunningPods(s site) bool {
	return slices.ContainsFunc(s.rayPods, func(pod rayPod) bool { return pod.outlives && pod.createdAt <= s.editedAt && pod.uses(s.owner) })
}

// uses reports whether the pod names a Secret or ConfigMap.
func (pod rayPod) uses(ref object.Ref) (uses bool) {
	prefix := strings.ToLower(ref.Kind.Kind)
	eachMap(pod.Map("spec"), func(key string, fields object.Object) {
		uses = uses || strings.HasPrefix(strings.ToLower(key), prefix) && cmp.Or(fields.Text("name"), fields.Text("secretName")) == ref.Name
	})
	return uses && pod.Namespace() == ref.Namespace
}

// mountsOnOneNode reports whether a claim of the input can keep a second cluster's pods from starting, unseen.
func mountsOnOneNode(s site) bool {
	modes := s.target(object.PersistentVolumeClaim).Texts("spec", "accessModes")
	return !s.hasNodes && s.target(object.PersistentVolumeClaim) != nil && !slices.Contains(modes, "ReadWriteMany") && !slices.Contains(modes, "ReadOnlyMany")
}

// keySource is a reference to one key of a Secret or ConfigMap, as in an environment variable's valueFrom.
var keySource = shape{
	missing(object.Secret, "secretKeyRef.name"),
	missing(object.ConfigMap, "configMapKeyRef.name"),
	modelled(byKube, "secretKeyRef.name secretKeyRef.key secretKeyRef.optional configMapKeyRef.name configMapKeyRef.key configMapKeyRef.optional"),
	harmless("The kubelet always has this value", "fieldRef resourceFieldRef"),
	blind(initContainer, "fileKeyRef"),
}
