package scenarios

import (
	"encoding/json"

	"github.com/raysim/raysim/model/spec"
)

// Step has exactly one action set.
type Step struct {
	Wait     *Wait             `json:"wait,omitempty" doc:"ready, settled, or {until: CEL, timeout}."`
	Sleep    *spec.Duration    `json:"sleep,omitempty" doc:"Lets time pass."`
	Apply    Manifests         `json:"apply,omitempty" doc:"As kubectl apply: a file, an object or a list."`
	Patch    *Patch            `json:"patch,omitempty" doc:"A merge patch or a JSON patch."`
	Replace  *Replace          `json:"replace,omitempty" doc:"Replaces text in every string under an object's spec."`
	Rollout  string            `json:"rollout,omitempty" doc:"A harmless change to this service that needs a new cluster."`
	Revert   string            `json:"revert,omitempty" doc:"Puts back this service's spec from before its latest edit."`
	Delete   string            `json:"delete,omitempty" doc:"As kubectl delete, without waiting."`
	Operator *Operator         `json:"operator,omitempty" doc:"Stops the operator and starts this one. Keys left out keep their values."`
	CRDs     *CRDs             `json:"crds,omitempty" doc:"Applies these CRDs."`
	Fault    *spec.Fault       `json:"fault,omitempty" doc:"Starts a fault."`
	Let      map[string]string `json:"let,omitempty" doc:"Remembers CEL values, for later CEL and as ${name} in later steps."`
	Assert   string            `json:"assert,omitempty" doc:"CEL that fails the check assertions if it is false now."`

	Position Position `json:"-"`

	unbound []unboundValue
}

// The states that a Wait can name.
const (
	Ready   = "ready"
	Settled = "settled"
)

// Wait is written as a state, or as {until, timeout}.
type Wait struct {
	// State is Ready, Settled, or empty where Until is set.
	State   string        `json:"-"`
	Until   string        `json:"until" doc:"CEL to wait for."`
	Timeout spec.Duration `json:"timeout,omitempty" doc:"Default: until there has been no progress for settleTimeout."`
}

// Patch has exactly one of Merge and JSON.
type Patch struct {
	Target string          `json:"target" doc:"The object, as kind/name or kind/namespace/name."`
	Merge  json.RawMessage `json:"merge,omitempty" doc:"A JSON merge patch."`
	JSON   json.RawMessage `json:"json,omitempty" doc:"A JSON patch: a list of operations."`
}

// Replace edits the strings under an object's spec.
type Replace struct {
	Target string `json:"target" doc:"The object, as kind/name or kind/namespace/name."`
	From   string `json:"from" doc:"The text to find. No match is an error."`
	To     string `json:"to" doc:"What to put in its place."`
}
