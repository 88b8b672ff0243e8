// Package history is the typed record of what happened in a run. Checks and reports read nothing else.
package history

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/raysim/raysim/model/clock"
)

// Actor is who made a call: the user, a controller under test by its name, or a model.
type Actor string

// The actors that are not add-ons.
const (
	User       Actor = "user"
	Operator   Actor = "kuberay"
	Kubernetes Actor = "kubernetes"
	Autoscaler Actor = "ray-autoscaler"
	Gateway    Actor = "gateway-controller"
	Router     Actor = "ingress-router"
	Fault      Actor = "fault"
)

// UnderTest reports whether the actor is KubeRay or an add-on.
func (a Actor) UnderTest() bool {
	switch a {
	case User, Kubernetes, Autoscaler, Gateway, Router, Fault:
		return false
	default:
		return true
	}
}

// Fact is something that happened. Its text goes into the digest, so it holds nothing that varies between two runs
// of one scenario and seed.
type Fact interface{ String() string }

// Entry is a fact and its time.
type Entry struct {
	At   time.Duration
	Fact Fact
}

// Assumption is something taken as true that the scenario did not establish.
type Assumption struct {
	Text string
	// Minor assumptions are left out of summaries.
	Minor bool
}

// Delay is a key of a scenario's timing or, with GatewayClass, of that class, and its value.
type Delay struct {
	GatewayClass, Key string
	Min, Max          time.Duration
}

// History grows with a run.
type History struct {
	Entries     []Entry
	Assumptions []Assumption
	// Delays are those that the run drew on, in the order of their first use.
	Delays []Delay
	// WidestRange is the most by which another seed could change one of the delays that were drawn.
	WidestRange time.Duration

	clock     *clock.Clock
	assumed   map[string]bool
	followers []func(Entry)
}

// New returns an empty history that takes its times from c.
func New(c *clock.Clock) *History { return &History{clock: c, assumed: map[string]bool{}} }

// Record adds a fact at the present time.
func (h *History) Record(fact Fact) {
	entry := Entry{At: h.clock.Now(), Fact: fact}
	h.Entries = append(h.Entries, entry)
	for _, follow := range h.followers {
		follow(entry)
	}
}

// Follow calls follow with each later entry, as it is recorded.
func (h *History) Follow(follow func(Entry)) { h.followers = append(h.followers, follow) }

// Assume notes an assumption, once.
func (h *History) Assume(assumption Assumption) {
	if !h.assumed[assumption.Text] {
		h.assumed[assumption.Text] = true
		h.Assumptions = append(h.Assumptions, assumption)
	}
}

// Use notes a delay, once.
func (h *History) Use(delay Delay) {
	if !slices.Contains(h.Delays, delay) {
		h.Delays = append(h.Delays, delay)
	}
}

// Digest hashes the time and text of every fact.
func (h *History) Digest() string {
	hash := sha256.New()
	for _, entry := range h.Entries {
		// client-go sends Events from goroutines of its own, which nothing orders.
		if write, ok := entry.Fact.(Write); !ok || write.Ref.Kind.Kind != "Event" {
			_, _ = fmt.Fprintln(hash, int64(entry.At), entry.Fact.String())
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// All yields the facts of one type, with their times.
func All[F Fact](h *History) iter.Seq2[time.Duration, F] {
	return func(yield func(time.Duration, F) bool) {
		for _, entry := range h.Entries {
			if fact, ok := entry.Fact.(F); ok && !yield(entry.At, fact) {
				return
			}
		}
	}
}

// Last returns the latest fact of one type, if there is one.
func Last[F Fact](h *History) (at time.Duration, fact F, found bool) {
	for i := len(h.Entries) - 1; i >= 0; i-- {
		if fact, found = h.Entries[i].Fact.(F); found {
			return h.Entries[i].At, fact, true
		}
	}
	return 0, fact, false
}
