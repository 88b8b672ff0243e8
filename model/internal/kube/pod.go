package kube

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/cluster"
	"github.com/raysim/raysim/model/spec"
)

const (
	// initPoll is how often KubeRay's init container asks for the GCS.
	initPoll = 5 * time.Second
	// The kubelet caps its back-off, and forgets it once a container has run for twice that long.
	longestBackoff = 5 * time.Minute
	// killed is the exit code of a process that got SIGKILL.
	killed = 137
)

type stage int

const (
	unplaced stage = iota
	pulling
	initializing
	running
	backingOff
	finished
)

// Pod is a pod as its kubelet runs it.
type Pod struct {
	Ref    object.Ref
	Object object.Object
	Spec   corev1.PodSpec
	Node   string
	IP     string

	cluster       *Cluster
	node          *node
	requests      amounts
	unschedulable string
	pullError     string
	replacement   bool

	stage    stage
	next     *cluster.Task
	process  Process
	probes   []*prober
	started  time.Duration
	probed   bool
	ready    bool
	restarts int
	// failures counts crashes or failed pulls in a row.
	failures int
	exitCode int
}

// Backoff returns how long the kubelet waits after a container's next failure, and the new count of failures in a row.
func Backoff(env *cluster.Env, failures int, ranFor time.Duration) (time.Duration, int) {
	if ranFor >= 2*longestBackoff {
		failures = 0
	}
	first := max(env.Delay(spec.RestartBackoff), time.Millisecond)
	return min(first<<min(failures, 20), max(first, longestBackoff)), failures + 1
}

// Silent reports whether the pod's node is lost, so that connections to it hang.
func (p *Pod) Silent() bool { return p.node != nil && p.node.losses > 0 }

// Running reports whether the pod's first container runs.
func (p *Pod) Running() bool { return p.stage == running }

// Retrying reports whether the pod has failed more than once in a row, so that starting it again is no progress.
func (p *Pod) Retrying() bool { return p.failures > 1 || p.replacement }

// Trouble says what keeps the pod from running, or returns "".
func (p *Pod) Trouble() string {
	switch {
	case p.unschedulable != "":
		return "is Pending: " + p.unschedulable
	case p.Silent():
		return "is on the lost node " + p.Node
	case p.pullError != "":
		return "cannot pull its image: " + p.pullError
	case p.stage == backingOff && p.failures > 1:
		return "keeps crashing, with exit code " + strconv.Itoa(p.exitCode)
	}
	return ""
}

func (p *Pod) begin(what string, delay time.Duration, done func()) {
	p.next.Stop()
	p.next = p.cluster.env.Begin(cluster.Activity{Object: p.Ref, What: what, Retry: p.Retrying()}, delay, done)
}

func (p *Pod) pull() {
	p.stage = pulling
	if p.Silent() {
		return
	}
	p.writeStatus()
	p.begin("is starting", p.cluster.env.Delay(spec.PodStart), p.pulled)
}

func (p *Pod) pulled() {
	if p.IP == "" {
		p.cluster.lastIP = p.cluster.lastIP.Next()
		p.IP = p.cluster.lastIP.String()
	}
	if p.pullError = ""; p.cluster.Images != nil {
		p.pullError = p.cluster.Images(p.Object)
	}
	if p.pullError != "" {
		var backoff time.Duration
		backoff, p.failures = Backoff(p.cluster.env, p.failures, 0)
		p.begin("is in ImagePullBackOff", backoff, p.pulled)
		p.writeStatus()
		return
	}
	p.stage, p.failures = initializing, 0
	p.initialize(0)
	if p.stage == initializing {
		p.writeStatus()
	}
}

func (p *Pod) initialize(index int) {
	if index == len(p.Spec.InitContainers) {
		p.run()
		return
	}
	container := &p.Spec.InitContainers[index]
	if software := p.cluster.Software; software != nil && !software.Initialized(p, container) {
		waiting := cluster.Activity{Object: p.Ref, What: "waits in its init container " + container.Name, Retry: true}
		p.next = p.cluster.env.Begin(waiting, initPoll, func() { p.initialize(index) })
		return
	}
	isSidecar := container.RestartPolicy != nil
	if pause := sleepIn(container.Command, container.Args); pause > 0 && !isSidecar {
		p.begin("runs its init container "+container.Name, pause, func() { p.initialize(index + 1) })
		return
	}
	p.initialize(index + 1)
}

var sleepCommand = regexp.MustCompile(`(?:^|[\s;&/])sleep\s+(\d+(?:\.\d+)?)([smh]?)\b`)

// sleepIn returns how long a script plainly sleeps. The sleeps of a loop say nothing about its length.
func sleepIn(command, args []string) (total time.Duration) {
	script := strings.Join(command, " ") + " " + strings.Join(args, " ")
	if strings.Contains(script, "while ") || strings.Contains(script, "until ") {
		return 0
	}
	for _, match := range sleepCommand.FindAllStringSubmatch(script, -1) {
		if match[2] == "" {
			match[2] = "s"
		}
		pause, _ := time.ParseDuration(match[1] + match[2])
		total += pause
	}
	return total
}

func (p *Pod) run() {
	p.stage, p.started = running, p.cluster.env.Clock.Now()
	if _, ofJob := p.Object.Owner(object.Job); ofJob {
		p.begin("is running", p.cluster.env.Delay(spec.JobRun), func() { p.Exit(0, "finished") })
	} else if p.cluster.Software != nil {
		p.process = p.cluster.Software.Run(p)
	}
	p.startProbes()
	p.writeStatus()
}

// halt stops the container and whatever was to happen next.
func (p *Pod) halt(why string) {
	p.next.Stop()
	for _, probe := range p.probes {
		probe.task.Stop()
	}
	process := p.process
	p.probes, p.process, p.probed = nil, nil, false
	if process != nil {
		process.Stop(why)
	}
}

// Exit ends the first container, which restarts if the pod's policy says so. why follows the pod's name in a sentence.
func (p *Pod) Exit(code int, why string) {
	p.halt(why)
	p.exitCode, p.ready = code, false
	policy := p.Spec.RestartPolicy
	switch {
	case p.Object.Deleting():
		p.remove()
	case policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure && code == 0:
		p.stage = finished
		p.cluster.release(p)
	default:
		var backoff time.Duration
		backoff, p.failures = Backoff(p.cluster.env, p.failures, p.cluster.env.Clock.Now()-p.started)
		p.stage = backingOff
		p.cluster.env.History.Record(history.ContainerExited{Pod: p.Ref, Why: why})
		p.begin("is restarting", backoff, func() {
			p.restarts++
			p.run()
		})
	}
	p.writeStatus()
}

// terminate carries out a graceful deletion. SIGTERM does not wait for the pod to leave any Service.
func (p *Pod) terminate() {
	if p.node == nil || p.Silent() {
		return
	}
	var pause time.Duration
	if hooks := p.Spec.Containers[0].Lifecycle; hooks != nil && hooks.PreStop != nil && p.stage == running {
		if hooks.PreStop.Sleep != nil {
			pause = time.Duration(hooks.PreStop.Sleep.Seconds) * time.Second
		} else if hooks.PreStop.Exec != nil {
			pause = sleepIn(hooks.PreStop.Exec.Command, nil)
		}
	}
	grace := time.Duration(p.Object.Int("metadata", "deletionGracePeriodSeconds")) * time.Second
	p.begin("is stopping", min(pause, grace), func() {
		p.halt("was deleted")
		p.remove()
	})
}

func (p *Pod) remove() {
	p.stage = finished
	p.begin("is stopping", p.cluster.env.Delay(spec.PodStop), func() {
		p.ready = false
		p.writeStatus()
		p.cluster.release(p)
		_ = p.cluster.env.API.Delete(history.Kubernetes, p.Ref, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64), Preconditions: &metav1.Preconditions{UID: new(types.UID(p.Object.UID()))},
		})
	})
}

func (p *Pod) fallSilent() { p.halt("was on the lost node " + p.Node) }

// reboot follows the return of a lost node, on which nothing survived.
func (p *Pod) reboot() {
	switch {
	case p.Object.Deleting():
		p.remove()
	case p.stage == running || p.stage == backingOff:
		p.Exit(killed, "lost its node")
	default:
		p.pull()
	}
}
