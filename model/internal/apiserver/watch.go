package apiserver

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/internal/apiserver/apicall"
	"github.com/raysim/raysim/model/internal/cluster"
)

// watcher is an open watch.
type watcher struct {
	selection selection
	view      view
	stream    cluster.Stream
	stopped   bool
}

// OpenWatch starts a watch. As on the real server, one from too old a resourceVersion opens, gets an error event
// with code 410, and ends.
func (s *Server) OpenWatch(request cluster.Request, stream cluster.Stream) (cluster.Response, func()) {
	call := apicall.Parse(request, &s.catalog)
	if call == nil || call.Subresource != "" {
		return apicall.Failure(apicall.NotServed()), nil
	}
	call.Query.Set("watch", "true")
	op := s.begin(call)
	w := &watcher{view: op.view(), stream: stream}
	var options metav1.ListOptions
	var from uint64
	response := s.interceptors.Run(call, nil, func() (response cluster.Response, err error) {
		if w.selection, options, err = op.selection(); err == nil && options.ResourceVersion != "" {
			if from, err = strconv.ParseUint(options.ResourceVersion, 10, 64); err != nil {
				err = apierrors.NewBadRequest(fmt.Sprintf("invalid resource version %q", options.ResourceVersion))
			}
		}
		return cluster.Response{Status: http.StatusOK, Warnings: op.warnings}, err
	})
	if response.Status != http.StatusOK {
		return response, nil
	}
	t := op.table
	if s.catchUp(t, w, from, options) {
		t.watchers = append(slices.Clip(t.watchers), w)
	}
	return response, func() {
		w.stopped = true
		t.watchers = slices.DeleteFunc(slices.Clone(t.watchers), func(other *watcher) bool { return other == w })
	}
}

// catchUp sends what a new watch is owed, and reports whether it stays open.
func (s *Server) catchUp(t *table, w *watcher, from uint64, options metav1.ListOptions) bool {
	asked := options.SendInitialEvents
	switch {
	case asked != nil && *asked || asked == nil && from == 0:
		for _, e := range w.selection.among(t.in(w.selection.namespace)) {
			w.emit(w.view.event(watch.Added, e))
		}
		if asked != nil && options.AllowWatchBookmarks {
			apiVersion, kind := w.view.typeMeta()
			w.emit(eventLine(watch.Bookmark, encode(object.Object{"apiVersion": apiVersion, "kind": kind, "metadata": metav1.ObjectMeta{
				ResourceVersion: s.resourceVersion(),
				Annotations:     map[string]string{metav1.InitialEventsAnnotationKey: "true"},
			}})))
		}
	case from == 0:
	case from < t.horizon:
		expired := apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", from, t.horizon))
		w.emit(eventLine(watch.Error, apicall.Failure(expired).Body))
		w.stream.End()
		return false
	default:
		for _, c := range t.backlog {
			if c.revision > from {
				w.send(c)
			}
		}
	}
	return true
}

// send shows an object that enters or leaves the selection as added or deleted.
func (w *watcher) send(c change) {
	was, is := w.selection.matches(c.before), w.selection.matches(c.after)
	switch {
	case was && is:
		w.emit(w.view.event(watch.Modified, c.after))
	case is:
		w.emit(w.view.event(watch.Added, c.after))
	case was:
		last := &entry{object: c.before.object, persisted: c.before.object, encoded: c.before.encoded, eventType: watch.Deleted}
		last.setResourceVersion(strconv.FormatUint(c.revision, 10))
		w.emit(w.view.event(watch.Deleted, last))
	}
}

func (w *watcher) emit(line []byte) {
	if !w.stopped {
		w.stream.Event(w.view.version.Resource.Kind, line)
	}
}

func (t *table) endWatches() {
	ended := t.watchers
	t.watchers = nil
	for _, w := range ended {
		if !w.stopped {
			w.stream.End()
		}
	}
}
