package blindspots

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
)

// This file finds values of modelled fields with which a real pod probably cannot start Ray, while the models carry on.

var (
	wholeNumber   = regexp.MustCompile(`^["']?(\d+|.*\$.*)["']?$`)
	imageName     = regexp.MustCompile(`^[a-zA-Z0-9]([\w.:/-]*\w)?(@\w+:[0-9a-f]+)?$`)
	statedTPUs    = regexp.MustCompile(`"TPU\\*"\s*:\s*(\d+)`)
	shellVariable = regexp.MustCompile(`^\$[({]?(\w+)[)}]?$`)
)

func isWholeNumber(s site) bool { return wholeNumber.MatchString(strings.TrimSpace(s.text())) }

// survivesShell reports whether JSON in rayStartParams is quoted, since KubeRay pastes it into a command as it is.
func survivesShell(s site) bool {
	text := strings.TrimSpace(s.text())
	var inner string
	if json.Unmarshal([]byte(text), &inner) != nil && len(text) > 1 && text[0] == '\'' && text[len(text)-1] == '\'' {
		inner = text[1 : len(text)-1]
	}
	return json.Valid([]byte(inner)) || strings.Contains(text, "$") || text == "{}"
}

// rayContainer returns the first container of the pod template that a site is in, or beside.
func (s site) rayContainer() object.Object {
	return append(s.template.List("spec", "containers"), nil)[0]
}

func limitOf(container object.Object, name string) (float64, bool) {
	return amountAt(container, "resources", "limits", name)
}

func exceedsMemory(s site) bool {
	limit, limited := limitOf(s.rayContainer(), "memory")
	asked, err := resource.ParseQuantity(s.text())
	return limited && err == nil && (asked.AsApproximateFloat64() > limit || asked.AsApproximateFloat64() == limit && s.key != "memory")
}

// overstatesDevices reports whether Ray is told of GPUs or TPUs that its container does not get. It then places replicas on them.
func overstatesDevices(s site) bool {
	container := s.rayContainer()
	stated, _ := amountAt(s.parent, s.key)
	if match := statedTPUs.FindStringSubmatch(s.text()); match != nil {
		stated, _ = strconv.ParseFloat(match[1], 64)
	}
	for name := range container.Map("resources", "limits") {
		if held, _ := limitOf(container, name); strings.Contains(name, "/") {
			stated -= held
		}
	}
	return stated > 0 && container.Get("resources", "claims") == nil &&
		!slices.ContainsFunc(container.List("env"), func(variable object.Object) bool { return variable.Text("name") == "NVIDIA_VISIBLE_DEVICES" })
}

// The least memory with which a container runs.
const (
	// leastForRay is less than the 474Mi that KubeRay's maintainers measured for an idle worker.
	leastForRay = 400 << 20
	// leastForAutoscaler is assumed. KubeRay gives it 512Mi.
	leastForAutoscaler = 100 << 20
	// leastForAny is Docker's minimum.
	leastForAny = 6 << 20
)

func starves(least float64) rule {
	return doubtful("resources", func(s site) bool {
		limit, limited := limitOf(s.parent, "memory")
		return isRayPod(s) && limited && limit < least
	}).about(func(site) string { return "resources.limits.memory" })
}

// leastDisk is assumed. Ray's session folder holds its logs and each runtime_env.
const leastDisk = 50 << 20

func leavesNoDisk(s site) bool {
	limit, limited := limitOf(s.parent, "ephemeral-storage")
	return isRayPod(s) && limited && limit < leastDisk
}

func namesOwnVariable(s site) bool {
	name := shellVariable.FindStringSubmatch(s.text())
	return name != nil && slices.ContainsFunc(s.rayContainer().List("env"), func(variable object.Object) bool { return variable.Text("name") == name[1] })
}

func isImageName(s site) bool { return imageName.MatchString(s.text()) }

func clusterSpecOf(o object.Object) object.Object {
	if o.Kind() == object.RayService {
		return o.Map("spec", "rayClusterConfig")
	}
	if o.Kind() == object.RayJob {
		return o.Map("spec", "rayClusterSpec")
	}
	return o.Map("spec")
}

// takesRaysPort is for a sidecar, which shares its pod's ports with Ray.
func takesRaysPort(s site) bool {
	ports := []int{52365}
	if s.owner.Kind == object.RayService {
		ports = append(ports, rayservice.BootSettings(serveConfigOf(s.object())).Int("http_options", "port"))
	}
	if !isWorker(s) {
		for option, usual := range map[string]int{"port": 6379, "dashboard-port": 8265} {
			port, _ := strconv.Atoi(s.group.Text("rayStartParams", option))
			// A proxy may take the port of a dashboard that listens on loopback alone.
			if option == "port" || !rayservice.IsLoopback(s.group.Text("rayStartParams", "dashboard-host")) {
				ports = append(ports, cmp.Or(port, usual))
			}
		}
	}
	return isRayPod(s) && slices.Contains(ports, s.parent.Int("containerPort"))
}

// isRootThoughForbidden is for runAsUser, which the kubelet holds to runAsNonRoot.
func isRootThoughForbidden(s site) bool {
	forbidden, own := s.parent["runAsNonRoot"].(bool)
	return s.text() == "0" && (forbidden || !own && s.template.Bool("spec", "securityContext", "runAsNonRoot"))
}

// replacesStart reports whether an annotation makes KubeRay leave out a command that the container does not run either.
func replacesStart(s site) bool {
	groups := []object.Object{s.group}
	if s.group == nil {
		groups = slices.Collect(maps.Values(groupsOf(s.object())))
	}
	return strings.EqualFold(s.text(), "true") && slices.ContainsFunc(groups, func(group object.Object) bool {
		script := scriptOf(rayContainerOf(group))
		return !strings.Contains(script, "KUBERAY_GEN_RAY_START_CMD") && !strings.Contains(script, "ray start")
	})
}

// largestNode is assumed: about the most that a cloud's GPU or general-purpose machine has.
var largestNode = map[string]float64{"cpu": 448, "memory": 6 << 40, "ephemeral-storage": 100 << 40, "nvidia.com/gpu": 16, "amd.com/gpu": 16}

func exceedsAnyNode(s site) bool {
	most, known := largestNode[s.key]
	asked, err := resource.ParseQuantity(s.text())
	return isRayPod(s) && !s.hasNodes && known && err == nil && asked.AsApproximateFloat64() > most
}

// exceedsRestricted is for the fields that OpenShift's restricted-v2 limits. A user or group must be in the namespace's
// range, which is not known here and starts at a billion.
func exceedsRestricted(s site) bool {
	id, err := strconv.ParseFloat(s.text(), 64)
	allowed := s.value == false || s.text() == "RuntimeDefault" || err == nil && id >= 1e9
	if s.key == "capabilities" {
		allowed = !slices.ContainsFunc(s.fields().Texts("add"), func(name string) bool { return name != "NET_BIND_SERVICE" })
	}
	return s.isOpenShift && isRayPod(s) && !allowed
}
