package realapi

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/apiserver/jsontree"
	"github.com/raysim/raysim/model/internal/apiserver/served"
	"github.com/raysim/raysim/model/internal/cluster"
)

// mirror is a copy of one kind's objects.
type mirror struct {
	resource *served.Resource
	objects  map[object.Ref]object.Object
	// revision is how far the copy has got.
	revision uint64
	// lists counts the times that it has been filled.
	lists int
}

// change is a mirror's watch event. object is nil where the watch ended.
type change struct {
	mirror  *mirror
	object  object.Object
	removed bool
}

func revisionOf(o object.Object) uint64 {
	revision, _ := strconv.ParseUint(o.Text("metadata", "resourceVersion"), 10, 64)
	return revision
}

func (s *Server) addMirror(resource *served.Resource) error {
	m := &mirror{resource: resource, objects: map[object.Ref]object.Object{}}
	s.mirrors[resource.Kind] = m
	return s.refill(m)
}

// refill lists a kind, reports how it differs from the mirror, and watches it from there.
func (s *Server) refill(m *mirror) error {
	storage := m.resource.Storage
	list, err := s.fetch(http.MethodGet, pathOf(storage, ""), "", nil)
	if err != nil {
		return fmt.Errorf("listing %s: %w", m.resource.GroupResource(), err)
	}
	unlisted := maps.Clone(m.objects)
	for _, o := range list.List("items") {
		o["apiVersion"], o["kind"] = storage.APIVersion(), m.resource.Kind.Kind
		ref := o.Ref()
		delete(unlisted, ref)
		switch known := m.objects[ref]; {
		case m.lists == 0 && ref.Kind == object.Namespace && (ref.Name == metav1.NamespaceDefault || ref.Name == metav1.NamespaceSystem):
			m.objects[ref] = o
		case revisionOf(known) == revisionOf(o):
			m.objects[ref] = o
			s.journal.Reread(m.resource.Source, known, o)
		default:
			s.apply(change{mirror: m, object: o}, nil)
		}
	}
	for _, ref := range slices.SortedFunc(maps.Keys(unlisted), object.Ref.Compare) {
		s.apply(change{mirror: m, object: unlisted[ref], removed: true}, nil)
	}
	m.revision = revisionOf(list)
	m.lists++

	target := &url.URL{Path: pathOf(storage, ""), RawQuery: "resourceVersion=" + list.Text("metadata", "resourceVersion")}
	_, _, err = s.follow(cluster.Request{Actor: history.Kubernetes, Method: http.MethodGet, URL: target}, func(line []byte) {
		if line == nil {
			s.changes.push(change{mirror: m})
		} else if event, err := decode(line); err == nil && event.Text("type") != string(watch.Error) {
			s.changes.push(change{mirror: m, object: event.Map("object"), removed: event.Text("type") == string(watch.Deleted)})
		}
	})
	return err
}

// applyChanges brings the mirrors up to date, in etcd's order as far as that has arrived.
func (s *Server) applyChanges() {
	changes := s.changes.take()
	order := func(c change) uint64 { return revisionOf(c.object) - 1 } // the end of a watch wraps round to last
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(order(a), order(b)) })
	for _, c := range changes {
		s.apply(c, nil)
	}
}

// await applies one mirror's changes until done. Other kinds wait, so that no effect is recorded before its cause.
func (s *Server) await(m *mirror, own *write, done func() bool) error {
	timeout := time.NewTimer(patience)
	defer timeout.Stop()
	for s.err == nil && !done() {
		if c, found := s.changes.takeFirst(func(c change) bool { return c.mirror == m }); found {
			s.apply(c, own)
			continue
		}
		select {
		case <-s.changes.arrived:
		case <-s.lifetime.Done():
			return s.lifetime.Err()
		case <-timeout.C:
			s.err = fmt.Errorf("the real API server's watch of %s fell %s behind", m.resource.GroupResource(), patience)
		}
	}
	return s.err
}

// apply puts one change into its mirror and reports it. own is the write under way, if there is one.
func (s *Server) apply(c change, own *write) {
	m := c.mirror
	if c.object == nil {
		if s.err == nil && s.lifetime.Err() == nil {
			s.err = s.refill(m)
		}
		return
	}
	m.revision = max(m.revision, revisionOf(c.object))
	ref := c.object.Ref()
	record := history.Write{Actor: history.Kubernetes, Ref: ref, Before: m.objects[ref], After: c.object}
	isOwn := own.caused(c, record.Before)
	switch {
	case record.Before == nil && (c.removed || !isOwn && ref.Kind != object.Endpoints && ref.Kind != object.EndpointSlice):
		return
	case c.removed:
		record.After = nil
		delete(m.objects, ref)
	case ref.Kind == object.Pod && leaving(c.object):
		return // its removal follows, and the two are one write
	default:
		m.objects[ref] = c.object
	}
	record.Verb = verbOf(record.Before, record.After)
	if isOwn {
		record.Actor = own.call.Actor
		if record.Verb == history.Updated || record.Verb == history.StatusUpdated {
			record.Verb = own.call.UpdateVerb()
		}
	}
	s.journal.Wrote(record)
}

// leaving reports whether nothing holds back a deleted object.
func leaving(o object.Object) bool {
	return o.Deleting() && o.Int("metadata", "deletionGracePeriodSeconds") == 0 &&
		len(o.Texts("metadata", "finalizers")) == 0 && (o.Kind() != object.Namespace || len(o.Texts("spec", "finalizers")) == 0)
}

func verbOf(before, after object.Object) history.Verb {
	switch {
	case before == nil:
		return history.Created
	case after == nil && before.Deleting():
		return history.Removed
	case after == nil || after.Deleting() && !before.Deleting():
		return history.Deleted
	case jsontree.EqualExcept(before, after, "metadata", "status") && !jsontree.Equal(before["status"], after["status"]):
		return history.StatusUpdated
	default:
		return history.Updated
	}
}
