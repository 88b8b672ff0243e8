package blindspots

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/raysim/raysim/internal/object"
)

// This file finds volumes and mounts with which a real pod probably cannot start Ray.

// crampsRaysFiles is for an emptyDir.
func crampsRaysFiles(s site) bool {
	limit, err := resource.ParseQuantity(s.fields().Text("sizeLimit"))
	return err == nil && limit.Value() < leastDisk && slices.ContainsFunc(s.rayContainer().List("volumeMounts"), func(mount object.Object) bool {
		return mount.Text("name") == s.parent.Text("name") && holdsRaysFiles(mount)
	})
}

func holdsRaysFiles(mount object.Object) bool {
	path := strings.TrimSuffix(mount.Text("mountPath"), "/")
	return path == "/tmp" || path == "/tmp/ray"
}

// breaksRaysFolders reports whether a mount hides where Ray's images keep Ray, or stops Ray from writing its session.
func breaksRaysFolders(s site) bool {
	hiding := []string{"/home", "/home/ray", "/home/ray/anaconda3", "/usr", "/usr/local", "/bin"}
	return holdsRaysFiles(s.fields()) && isReadOnly(s.fields(), s.template) || slices.Contains(hiding, strings.TrimSuffix(s.fields().Text("mountPath"), "/"))
}

// leavesNowhereToWrite is for readOnlyRootFilesystem. With its autoscaler, KubeRay mounts the head's /tmp/ray itself.
func leavesNowhereToWrite(s site) bool {
	container := s.rayContainer()
	_, hasOwnFolder := s.group.Map("rayStartParams")["temp-dir"]
	return s.value == true && !hasOwnFolder && !slices.ContainsFunc(container.List("volumeMounts"), holdsRaysFiles) && (isWorker(s) || !autoscales(s))
}

// namesNoFile reports whether a subPath is no key of its ConfigMap. The kubelet then mounts an empty folder.
func namesNoFile(s site) bool {
	return slices.ContainsFunc(s.template.List("spec", "volumes"), func(volume object.Object) bool {
		files := s.input[s.owner.Sibling(object.ConfigMap, volume.Text("configMap", "name"))]
		return volume.Text("name") == s.parent.Text("name") && files != nil && volume.Get("configMap", "items") == nil &&
			files.Get("data", s.text()) == nil && files.Get("binaryData", s.text()) == nil
	})
}

// isReadOnly knows the volumes that the kubelet mounts read-only, whatever the mount says.
func isReadOnly(mount, template object.Object) bool {
	return mount.Bool("readOnly") || slices.ContainsFunc(template.List("spec", "volumes"), func(volume object.Object) bool {
		return volume.Text("name") == mount.Text("name") && (volume.Bool("persistentVolumeClaim", "readOnly") ||
			slices.ContainsFunc([]string{"configMap", "secret", "downwardAPI", "projected"}, func(kind string) bool { return volume[kind] != nil }))
	})
}

// logsReadOnly is for a logging_config. Serve makes its folder as each replica starts.
func logsReadOnly(s site) bool {
	folder := s.fields().Text("logs_dir") + "/"
	for _, group := range groupsOf(s.object()) {
		var nearest object.Object
		for _, mount := range rayContainerOf(group).List("volumeMounts") {
			path := mount.Text("mountPath")
			if strings.HasPrefix(folder, strings.TrimSuffix(path, "/")+"/") && len(path) > len(nearest.Text("mountPath")) {
				nearest = mount
			}
		}
		if nearest != nil && isReadOnly(nearest, group.Map("template")) {
			return true
		}
	}
	return false
}

// hasUnknownMedium is for an emptyDir. The API server takes any medium, and the kubelet only these.
func hasUnknownMedium(s site) bool {
	medium := s.fields().Text("medium")
	return medium != "" && medium != "Memory" && medium != "HugePages" && !strings.HasPrefix(medium, "HugePages-")
}

var (
	expansion = regexp.MustCompile(`\$\((\w+)\)`)
	// addedVariable matches those that KubeRay or the kubelet may add.
	addedVariable = regexp.MustCompile(`^(RAY|FQ_RAY|KUBERAY|KUBERNETES)_`)
)

// expandsUnsetVariable is for a container's mount. The kubelet does not start it if subPathExpr names an empty variable.
func expandsUnsetVariable(s site) bool {
	return s.parent["envFrom"] == nil && slices.ContainsFunc(expansion.FindAllStringSubmatch(s.fields().Text("subPathExpr"), -1), func(name []string) bool {
		return !addedVariable.MatchString(name[1]) && !slices.ContainsFunc(s.parent.List("env"), func(variable object.Object) bool {
			return variable.Text("name") == name[1] && (variable.Text("value") != "" || variable["valueFrom"] != nil)
		})
	})
}
