package history

import (
	"fmt"
	"strings"
	"time"

	"github.com/raysim/raysim/internal/object"
)

// StepBegan is the start of one of the scenario's steps or, with the index after the last, of the final settling.
type StepBegan struct {
	Index int
	Text  string
	// Acts is set for a step that changes the world, and Fault for one that does so by starting a fault.
	Acts, Fault bool
}

func (s StepBegan) String() string { return fmt.Sprintf("step %d began", s.Index+1) }

// Restored is the moment at which the world stands as a dump showed it, and the operator starts.
type Restored struct {
	// Problems say what could not be loaded.
	Problems []string
	// Serve holds each RayCluster that was given its config.
	Serve map[object.Ref]Serve
}

func (r Restored) String() string { return fmt.Sprintf("restored, with %d problems", len(r.Problems)) }

// FaultBegan is the start of a fault. Index counts the run's faults.
type FaultBegan struct {
	Index int
	Text  string
}

func (f FaultBegan) String() string { return fmt.Sprintf("fault %d began", f.Index+1) }

// FaultEnded is the end of a fault that lasted for a time.
type FaultEnded FaultBegan

func (f FaultEnded) String() string { return fmt.Sprintf("fault %d ended", f.Index+1) }

// Asserted is the outcome of an assert step or, with a Check, of one of the scenario's own checks.
type Asserted struct {
	Check      string
	Expression string
	// Problem is empty if the expression held.
	Problem string
	// Doubt is set where the problem may be harmless.
	Doubt bool
}

func (a Asserted) String() string { return fmt.Sprintf("asserted %s: %t", a.Check, a.Problem == "") }

// Stuck is a wait that ran out of time.
type Stuck struct {
	// LastProgress is when anything last moved.
	LastProgress time.Duration
	Awaited      []Awaited
}

// Awaited is something that keeps a run from being ready or settled.
type Awaited struct {
	Object object.Ref
	// What completes a sentence that starts with the object.
	What  string
	Since time.Duration
	// Reasons are what in the world holds it up.
	Reasons []string
}

func (s Stuck) String() string { return fmt.Sprintf("stuck on %d things", len(s.Awaited)) }

// SetAside is a plan going on without the services that never got ready.
type SetAside struct{ Stuck }

// Ended is the world as the run left it.
type Ended struct {
	Settled bool
	// GaveUp says why the run stopped before its end, unless it got stuck.
	GaveUp string
	// MissedFaults describes the faults that hit nothing.
	MissedFaults []string
	// UnusedServeHints indexes the scenario's serve entries that no Serve config matched.
	UnusedServeHints []int
	// MisnamedGatewayClasses were configured and went unused, while another class had to be guessed.
	MisnamedGatewayClasses []string
	// Objects is every object but Events, in order.
	Objects []object.Object
	// Serve holds each RayCluster whose head runs.
	Serve map[object.Ref]Serve
	// Unreachable holds an entry for each source that is not at rest: why its requests would fail, or nothing.
	Unreachable    map[Source][]string
	Overloads      []Overload
	UnfollowedWays []UnfollowedWay
	DivertedPaths  []DivertedPath
	// AtRest counts the calls made in the last RestPeriod of a settled run, and Calls those of the whole run.
	AtRest, Calls map[CallKind]int
	RestPeriod    time.Duration
}

func (e Ended) String() string { return fmt.Sprintf("ended, settled: %t", e.Settled) }

// Serve is the state of Serve on one cluster.
type Serve struct {
	// Config is the latest accepted, or nil.
	Config object.Object
	// BootConfig is the one that started Serve.
	BootConfig object.Object
	Apps       []App
}

// App is a Serve application's status.
type App struct{ Name, Status, Message string }

// CallKind groups a controller's calls.
type CallKind struct {
	Actor Actor
	// Verb is a Kubernetes verb, "discover", or for calls to Ray an HTTP method.
	Verb string
	// Resource is as in rayservices/status, or "ray".
	Resource string
}

// Name is how reports and expressions call it, as in "update rayservices/status".
func (k CallKind) Name() string { return strings.TrimSpace(strings.ToLower(k.Verb) + " " + k.Resource) }

// Repeatable reports whether two runs count alike. client-go batches and drops Events as its goroutines happen to run.
func (k CallKind) Repeatable() bool { return k.Resource != "events" }
