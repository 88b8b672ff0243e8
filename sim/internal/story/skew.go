package story

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/model/history"
)

// Skew is one field that the installed CRDs dropped or newly defaulted.
type Skew struct {
	At        time.Duration
	Object    object.Ref
	Path      string
	Defaulted bool
	// Writer is who wrote a dropped field.
	Writer history.Actor
	// Lacking names the CRDs that lack the field, or its default.
	Lacking string
	// Followed is what next happened to the object's service.
	Followed string

	service object.Ref
}

// IsStatus reports whether the field is part of the status.
func (s Skew) IsStatus() bool { return strings.HasPrefix(s.Path, "status.") }

// Skews lists each field once for each object.
func Skews(record *history.History) []Skew {
	type field struct {
		object    object.Ref
		path      string
		defaulted bool
		byUser    bool
	}
	var skews []Skew
	seen := map[field]bool{}
	var previousCRDs, currentCRDs string
	for entry, state := range Replay(record) {
		add := func(skew Skew, paths []string) {
			for _, skew.Path = range paths {
				if key := (field{skew.Object, skew.Path, skew.Defaulted, skew.Writer == history.User}); !seen[key] {
					seen[key], skew.At, skew.service = true, entry.At, state.ServiceOf(skew.Object)
					skews = append(skews, skew)
				}
			}
		}
		switch fact := entry.Fact.(type) {
		case history.CRDsInstalled:
			previousCRDs, currentCRDs = currentCRDs, fact.Source
		case history.Pruned:
			writer := fact.Actor
			// A change of CRDs hides what others wrote: a user its spec, and the operator the rest.
			for _, path := range fact.Paths {
				if fact.Actor == history.Kubernetes {
					if writer = history.Operator; state.ServiceOf(fact.Ref).Kind != object.RayService || fact.Ref.Kind == object.RayService {
						writer = userOrOperator(record, fact.Ref, path)
					}
				}
				add(Skew{Object: fact.Ref, Writer: writer, Lacking: fact.CRDs}, []string{path})
			}
		case history.Defaulted:
			add(Skew{Object: fact.Ref, Defaulted: true, Lacking: previousCRDs}, fact.Paths)
		}
		if text := consequence(entry, state); text != "" {
			service := state.ServiceOf(Subject(entry.Fact))
			for i := range skews {
				if skew := &skews[i]; skew.Followed == "" && skew.service == service && !skew.IsStatus() {
					skew.Followed = fmt.Sprintf("at %s, %s", words.Time(entry.At), text)
				}
			}
		}
	}
	for i := range skews {
		if skew := &skews[i]; skew.IsStatus() && !skew.Defaulted {
			skew.Followed = "the status lacks it"
		} else if skew.Followed == "" {
			skew.Followed = "no cluster was replaced or rewritten"
		}
	}
	return skews
}

// userOrOperator tells a field that a user wrote from one that only a default or the operator put there.
func userOrOperator(record *history.History, ref object.Ref, path string) history.Actor {
	if strings.HasPrefix(path, "status.") {
		return history.Operator
	}
	for _, written := range history.All[history.Submitted](record) {
		if written.Ref == ref && slices.ContainsFunc(written.Paths, func(own string) bool {
			return own == path || strings.HasPrefix(own, path+".") || strings.HasPrefix(own, path+"[")
		}) {
			return history.User
		}
	}
	return history.Kubernetes
}

func consequence(entry history.Entry, state *State) string {
	write, isWrite := entry.Fact.(history.Write)
	if !isWrite {
		return ""
	}
	if active, replaces := state.Replaces(write); replaces {
		return fmt.Sprintf("%s was created to replace %s", write.Ref, active.Name)
	}
	if reason := rayservice.Rejection(write.After); reason != "" && rayservice.Rejection(write.Before) == "" {
		return "KubeRay rejected the service: " + reason
	}
	return ""
}
