package apiserver

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/apiserver/served"
)

// backlogLimit is how many changes to a kind a watch can catch up on. The real cache holds at least 100.
const backlogLimit = 500

// table holds one kind's objects and watches.
type table struct {
	resource *served.Resource
	// rows are sorted by key.
	rows  []*row
	index map[key]*row

	watchers []*watcher
	backlog  []change
	// horizon is the oldest revision that a watch can start from.
	horizon uint64
}

type key struct{ Namespace, Name string }

func keyOf(o object.Object) key { return key{o.Namespace(), o.Name()} }

func (k key) compare(other key) int {
	return cmp.Or(cmp.Compare(k.Namespace, other.Namespace), cmp.Compare(k.Name, other.Name))
}

// row is one object through its changes.
type row struct {
	key     key
	current *entry
	memos   map[*served.Version]*served.Memo
}

// change is a write as watches see it. before is nil on creation and after is nil on removal.
type change struct {
	revision      uint64
	before, after *entry
}

func newTable(resource *served.Resource) *table {
	return &table{resource: resource, index: map[key]*row{}}
}

func (t *table) get(k key) *entry {
	if found := t.index[k]; found != nil {
		return found.current
	}
	return nil
}

// memo returns what is remembered of an object's last decoding at a version, or nil if there is no such object.
func (t *table) memo(k key, version *served.Version) *served.Memo {
	found := t.index[k]
	if found == nil || !t.resource.Custom() {
		return nil
	}
	if found.memos == nil {
		found.memos = map[*served.Version]*served.Memo{}
	}
	if found.memos[version] == nil {
		found.memos[version] = &served.Memo{}
	}
	return found.memos[version]
}

// position returns where a key is among the rows, or would be.
func (t *table) position(k key) int {
	i, _ := slices.BinarySearchFunc(t.rows, k, func(r *row, k key) int { return r.key.compare(k) })
	return i
}

// in returns the rows of a namespace, or all for "". The next write invalidates them.
func (t *table) in(namespace string) []*row {
	if namespace == "" {
		return t.rows
	}
	return t.rows[t.position(key{Namespace: namespace}):t.position(key{Namespace: namespace + "\x00"})]
}

func (t *table) objects(namespace string) []object.Object {
	rows := t.in(namespace)
	objects := make([]object.Object, len(rows))
	for i, row := range rows {
		objects[i] = row.current.object
	}
	return objects
}

// store makes next the current state of its object, at a new revision, and tells the watches.
func (s *Server) store(t *table, next *entry) {
	s.revision++
	next.setResourceVersion(s.resourceVersion())
	k := keyOf(next.object)
	found := t.index[k]
	if found == nil {
		found = &row{key: k}
		t.index[k] = found
		t.rows = slices.Insert(t.rows, t.position(k), found)
		next.eventType = watch.Added
	} else {
		next.encoded = found.current.encoded
	}
	before := found.current
	found.current = next
	if t.publish(change{s.revision, before, next}); before != nil {
		before.line = nil // the backlog keeps the entry, and seldom sends it again
	}
}

// erase removes an object, at a new revision, and tells the watches.
func (s *Server) erase(t *table, k key) {
	s.revision++
	before, i := t.get(k), t.position(k)
	delete(t.index, k)
	t.rows = slices.Delete(t.rows, i, i+1)
	t.publish(change{s.revision, before, nil})
}

func (t *table) publish(c change) {
	if len(t.backlog) == backlogLimit {
		t.horizon = t.backlog[0].revision
		t.backlog[0] = change{}
		t.backlog = t.backlog[1:]
	}
	t.backlog = append(t.backlog, c)
	for _, w := range t.watchers {
		w.send(c)
	}
}

// report tells the history and the models about a write, and ends a namespace that it has emptied.
func (s *Server) report(actor history.Actor, verb history.Verb, before, after object.Object) {
	subject := after
	if subject == nil {
		subject = before
	}
	s.journal.Wrote(history.Write{Actor: actor, Verb: verb, Ref: subject.Ref(), Before: before, After: after})
	if after == nil {
		s.finishNamespace(before.Namespace())
	}
}
