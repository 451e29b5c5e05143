package apiserver

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
)

// watcher is one open watch.
type watcher struct {
	form      *form
	selected  selector
	encoding  encoding
	bookmarks bool
	send      func(WatchEvent)
}

// frames holds the events of one change, so that each is encoded once for all watchers.
type frames map[frameKey][]byte

type frameKey struct {
	form     *form
	encoding encoding
	event    watch.EventType
}

func (c *call) watch() (*Response, error) {
	options, selected, err := c.listOptions()
	if err != nil {
		return nil, err
	}
	w := &watcher{form: c.kind, selected: selected, encoding: c.encoding, bookmarks: options.AllowWatchBookmarks, send: c.Watcher}
	response := &Response{Status: http.StatusOK, Header: c.encoding.header(), Stop: func() {}}
	if c.encoding.protobuf {
		response.Header.Set("Content-Type", runtime.ContentTypeProtobuf+";stream=watch")
	}
	response.Timeout = time.Duration(ptr.Deref(options.TimeoutSeconds, 0)) * time.Second

	from, err := c.askedRevision(options.ResourceVersion)
	if apierrors.IsTimeout(err) {
		w.fail(err)
		return response, nil
	} else if err != nil {
		return nil, err
	}
	stored := c.collection(c.kind.family)
	initial := ptr.Deref(options.SendInitialEvents, from == 0)
	if initial || from == 0 {
		from = c.revision
	}
	if initial {
		entries := stored.list(c.Namespace)
		if err := c.convert(c.kind, entries...); err != nil {
			return nil, err
		}
		for _, e := range entries {
			w.notify(change{current: e}, frames{})
		}
		if options.SendInitialEvents != nil && w.bookmarks {
			w.bookmark(from, map[string]string{metav1.InitialEventsAnnotationKey: "true"})
		}
	}
	if err := c.catchUp(w, stored, from); err != nil {
		w.fail(err)
		return response, nil
	}
	stored.watchers = append(stored.watchers, w)
	server := c.Server
	response.Stop = func() {
		server.serving.Lock()
		defer server.serving.Unlock()
		stored.watchers = slices.DeleteFunc(stored.watchers, func(open *watcher) bool { return open == w })
	}
	return response, nil
}

// catchUp sends the changes after a revision, those among them that are made
// while a webhook converts the earlier ones.
func (c *call) catchUp(w *watcher, stored *collection, from int64) error {
	for {
		if from < stored.horizon {
			return apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", from, stored.horizon))
		}
		missed := stored.since(from)
		if len(missed) == 0 {
			return nil
		}
		for _, ch := range missed {
			if err := c.convert(w.form, ch.old, ch.current); err != nil {
				return err
			}
			w.notify(ch, frames{})
			from = ch.revision
		}
	}
}

// notify sends what a change is to this watcher. An object that comes to match
// its selector is added, and one that ceases to is deleted, in its last state
// that matched.
func (w *watcher) notify(ch change, made frames) {
	old, current := ch.old.in(w.form), ch.current.in(w.form)
	key := frameKey{form: w.form, encoding: w.encoding}
	switch was, is := w.selected.matches(old), w.selected.matches(current); {
	case was && is:
		key.event = watch.Modified
	case is:
		key.event = watch.Added
	case was:
		key.event = watch.Deleted
	default:
		return
	}
	if made[key] == nil {
		if key.event == watch.Deleted {
			current = old.at(ch.revision)
		}
		made[key] = w.encoding.frame(key.event, w.encoding.object(current))
	}
	w.send(WatchEvent{Frame: made[key]})
}

func (w *watcher) bookmark(revision int64, annotations map[string]string) {
	obj := w.form.model.empty()
	obj.SetResourceVersion(formatRevision(revision))
	obj.SetAnnotations(annotations)
	w.send(WatchEvent{Frame: w.encoding.frame(watch.Bookmark, w.encoding.object(newEntry(w.form, obj)))})
}

func (w *watcher) fail(err error) {
	w.send(WatchEvent{Frame: w.encoding.frame(watch.Error, w.encoding.value(statusOf(err))), Last: true})
}

// Bookmark tells each watch that allows it the present resourceVersion, as a
// real server does about once a minute.
func (s *Server) Bookmark() {
	s.serving.Lock()
	defer s.serving.Unlock()
	for _, f := range s.families() {
		for _, w := range s.collection(f).watchers {
			if w.bookmarks {
				w.bookmark(s.revision, nil)
			}
		}
	}
}
