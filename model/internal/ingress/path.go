package ingress

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/raysim/raysim/internal/object"
)

const (
	proxyPortName        = "oauth-proxy"
	defaultDashboardPort = 8265
)

var (
	dashboardPortFlag = regexp.MustCompile(`--dashboard-port[= ](\d+)`)
	loopbackOnlyFlag  = regexp.MustCompile(`--dashboard-host[= ](127\.0\.0\.1|localhost)\b`)
)

// follow takes a request along a rule to a head's dashboard, and says where it stops, if it does.
func (d *dashboards) follow(rule rule, rayCluster object.Ref, head object.Object) (authenticated bool, problem string) {
	service := d.env.API.Get(rule.service)
	switch {
	case rule.rejection != rejection{}:
		return false, "the router does not serve it: " + rule.rejection.message
	case rule.service.Name == "":
		return false, "it sends requests to no Service"
	case service == nil:
		return false, rule.service.String() + " does not exist"
	case !selects(service, head):
		return false, fmt.Sprintf("%s does not select the head, %s", rule.service, head.Ref())
	}
	port, found := chosenPort(rule, service, head)
	if !found {
		return false, fmt.Sprintf("%s has no port %s", rule.service, &rule.port)
	}

	target := targetOf(port, head)
	command := startCommand(head)
	switch {
	case target.name == proxyPortName && (d.oauth || target.number != 0):
		return true, d.proxyProblem(rule, rayCluster)
	case target.number == 0:
		return false, fmt.Sprintf("the head, %s, has no port named %s", head.Ref(), target.name)
	case target.number != dashboardPort(command):
		return false, fmt.Sprintf("it leads to port %d of the head, and the dashboard is on %d", target.number, dashboardPort(command))
	case loopbackOnlyFlag.MatchString(command):
		return false, "the dashboard listens on loopback only (dashboard-host)"
	case rule.encrypts:
		return false, "it speaks TLS to the dashboard, which speaks plain HTTP"
	}
	return false, ""
}

// nodePortOfDashboard returns the port of the head's node on which the dashboard answers, or 0.
func nodePortOfDashboard(head object.Object) int {
	command := startCommand(head)
	switch {
	case loopbackOnlyFlag.MatchString(command):
		return 0
	case head.Bool("spec", "hostNetwork"):
		return dashboardPort(command)
	}
	for _, container := range head.List("spec", "containers") {
		for _, port := range container.List("ports") {
			if port.Int("containerPort") == dashboardPort(command) && port.Int("hostPort") != 0 {
				return port.Int("hostPort")
			}
		}
	}
	return 0
}

func selects(service, pod object.Object) bool {
	selector := service.Map("spec", "selector")
	for key, value := range selector {
		if pod.Get("metadata", "labels", key) != value {
			return false
		}
	}
	return len(selector) > 0
}

func chosenPort(rule rule, service, pod object.Object) (object.Object, bool) {
	for _, port := range service.List("spec", "ports") {
		number := port.Int("port")
		if rule.source.Kind == object.Route {
			number = targetOf(port, pod).number
		}
		if rule.port == (intstr.IntOrString{}) || rule.port == intstr.FromString(port.Text("name")) || rule.port == intstr.FromInt32(int32(number)) {
			return port, true
		}
	}
	return nil, false
}

// podPort has only a name or only a number if the pod does not declare it.
type podPort struct {
	name   string
	number int
}

func targetOf(servicePort, pod object.Object) podPort {
	wanted := podPort{name: servicePort.Text("targetPort"), number: servicePort.Int("targetPort")}
	for _, container := range pod.List("spec", "containers") {
		for _, port := range container.List("ports") {
			if declared := (podPort{port.Text("name"), port.Int("containerPort")}); declared.number == wanted.number || wanted.name != "" && declared.name == wanted.name {
				return declared
			}
		}
	}
	return wanted
}

// startCommand returns text that holds the head's ray start, which is in the environment if the user wraps it.
func startCommand(head object.Object) string {
	var words []string
	for _, container := range head.List("spec", "containers") {
		words = slices.Concat(words, container.Texts("command"), container.Texts("args"))
		for _, variable := range container.List("env") {
			if variable.Text("name") == "KUBERAY_GEN_RAY_START_CMD" {
				words = append(words, variable.Text("value"))
			}
		}
	}
	return strings.Join(words, " ")
}

func dashboardPort(command string) int {
	var port int
	if match := dashboardPortFlag.FindStringSubmatch(command); match != nil {
		port, _ = strconv.Atoi(match[1])
	}
	return cmp.Or(port, defaultDashboardPort)
}
