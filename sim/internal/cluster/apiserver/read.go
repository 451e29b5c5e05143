package apiserver

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sort"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// reader takes objects from the store, in the version that a request names.
type reader struct {
	*call
	store     *store
	decoder   *decoder
	converter *converter
}

func serveGet(p *pipeline) (*Response, error) {
	if _, err := p.reader.askedRevision(p.Query.Get("resourceVersion")); err != nil {
		return nil, err
	}
	stored := p.storer.stored()
	if stored == nil {
		return nil, p.notFound()
	}
	return p.reader.show(http.StatusOK, stored)
}

// show answers with a stored object, as the request's path presents it.
func (r *reader) show(status int, stored *entry) (*Response, error) {
	if stored.kind != r.kind && r.kind.resourceType.resource == events {
		stored = newEntry(stored.kind, stored.object()) // so that no Event is kept twice for its writer's sake
	}
	shown, err := r.converter.view(stored, r.kind)
	if err == nil && r.Subresource == "scale" {
		shown, err = shownScale(shown)
	}
	if err != nil {
		return nil, err
	}
	return r.respond(status, shown), nil
}

// cursor is what a continue token holds.
type cursor struct {
	// Revision is zero to go on from the present state, when the old one has expired.
	Revision int64  `json:"rv"`
	After    string `json:"after"`
}

func (c cursor) String() string { return base64.RawURLEncoding.EncodeToString(toJSON(c)) }

func serveList(p *pipeline) (*Response, error) {
	meta, entries, err := p.reader.page()
	if err != nil {
		return nil, err
	}
	return p.respondList(meta, entries), nil
}

// page returns the objects that the request selects, in the version that it names.
func (r *reader) page() (meta metav1.ListMeta, page []*entry, err error) {
	options, selected, err := r.decoder.listOptions()
	if err != nil {
		return meta, nil, err
	}
	stored := r.store.collection(r.kind.resourceType)
	from, err := r.pageStart(options, stored)
	if err != nil {
		return meta, nil, err
	}
	meta.ResourceVersion = formatRevision(from.Revision)
	var all []*entry
	if name, one := selected.fields.RequiresExactMatch(metav1.ObjectNameField); one && from.Revision == r.store.revision && r.kind.Namespaced == (r.Namespace != "") {
		if e := stored.get(r.Namespace, name); e != nil {
			all = []*entry{e}
		}
	} else {
		all = stored.listAt(r.Namespace, from.Revision)
	}
	rest := all[sort.Search(len(all), func(i int) bool { return all[i].key() > from.After }):]
	if err := r.converter.convert(r.kind, rest...); err != nil {
		return meta, nil, err
	}
	for i, e := range rest {
		// A real server answers "any version" from its cache, in one piece.
		if options.Limit > 0 && int64(len(page)) == options.Limit && options.ResourceVersion != "0" {
			stored.paged = snapshot{namespace: r.Namespace, revision: from.Revision, entries: all}
			meta.Continue = cursor{Revision: from.Revision, After: rest[i-1].key()}.String()
			if selected.everything() {
				meta.RemainingItemCount = new(int64(len(rest) - i))
			}
			break
		}
		if view := e.in(r.kind); selected.matches(view) {
			page = append(page, view)
		}
	}
	return meta, page, nil
}

func (r *reader) pageStart(options *internalversion.ListOptions, stored *collection) (cursor, error) {
	if options.Continue != "" {
		return r.resume(options, stored)
	}
	asked, err := r.askedRevision(options.ResourceVersion)
	if err != nil {
		return cursor{}, err
	}
	match := options.ResourceVersionMatch
	if exact := match == metav1.ResourceVersionMatchExact || match == "" && options.Limit > 0; !exact || asked == 0 {
		return cursor{Revision: r.store.revision}, nil
	}
	if asked < stored.horizon {
		return cursor{}, apierrors.NewResourceExpired("The resourceVersion for the provided list is too old.")
	}
	return cursor{Revision: asked}, nil
}

func (r *reader) resume(options *internalversion.ListOptions, stored *collection) (from cursor, err error) {
	data, err := base64.RawURLEncoding.DecodeString(options.Continue)
	if err == nil {
		err = json.Unmarshal(data, &from)
	}
	switch {
	case err != nil:
		return from, apierrors.NewBadRequest("invalid continue token: continue key is not valid: " + err.Error())
	case options.ResourceVersion != "" && options.ResourceVersion != "0":
		return from, apierrors.NewBadRequest("specifying resource version is not allowed when using continue")
	case from.Revision == 0:
		from.Revision = r.store.revision
	case from.Revision < stored.horizon && from.Revision != stored.paged.revision:
		expired := apierrors.NewResourceExpired("The provided continue parameter is too old to display a consistent list result. " +
			"You can start a new list without the continue parameter, or use the continue token in this response to retrieve the remainder of the results.")
		expired.ErrStatus.Continue = cursor{After: from.After}.String()
		return from, expired
	}
	return from, nil
}

func serveWatch(p *pipeline) (*Response, error) {
	options, selected, err := p.decoder.listOptions()
	if err != nil {
		return nil, err
	}
	w := &watcher{kind: p.kind, selected: selected, encoding: p.encoding, bookmarks: options.AllowWatchBookmarks, send: p.Watcher}
	response := &Response{Status: http.StatusOK, Header: p.encoding.header(), Stop: func() {}}
	if p.encoding.protobuf {
		response.Header.Set("Content-Type", runtime.ContentTypeProtobuf+";stream=watch")
	}
	response.Timeout = time.Duration(ptr.Deref(options.TimeoutSeconds, 0)) * time.Second

	from, err := p.reader.askedRevision(options.ResourceVersion)
	if apierrors.IsTimeout(err) {
		w.fail(err)
		return response, nil
	} else if err != nil {
		return nil, err
	}
	stored := p.store.collection(p.kind.resourceType)
	initial := ptr.Deref(options.SendInitialEvents, from == 0)
	if initial || from == 0 {
		from = p.store.revision
	}
	if initial {
		entries := stored.list(p.Namespace)
		if err := p.converter.convert(p.kind, entries...); err != nil {
			return nil, err
		}
		for _, e := range entries {
			w.notify(change{current: e}, frames{})
		}
		if options.SendInitialEvents != nil && w.bookmarks {
			w.bookmark(from, map[string]string{metav1.InitialEventsAnnotationKey: "true"})
		}
	}
	if err := p.reader.catchUp(w, stored, from); err != nil {
		w.fail(err)
		return response, nil
	}
	w.told = max(w.told, from)
	p.server.keepWatching(stored, w, response)
	return response, nil
}

// keepWatching adds a watcher that has caught up, and gives its response the means to end it and to prompt it.
func (s *Server) keepWatching(stored *collection, w *watcher, response *Response) {
	stored.watchers = append(stored.watchers, w)
	response.Stop = func() {
		s.serving.Lock()
		defer s.serving.Unlock()
		stored.watchers = slices.DeleteFunc(stored.watchers, func(open *watcher) bool { return open == w })
	}
	if w.bookmarks {
		response.Bookmark = func(always bool) {
			s.serving.Lock()
			defer s.serving.Unlock()
			if (always || w.told < s.store.revision) && slices.Contains(stored.watchers, w) {
				w.bookmark(s.store.revision, nil)
			}
		}
	}
}

// catchUp sends the changes after a revision, those among them that are made
// while a webhook converts the earlier ones.
func (r *reader) catchUp(w *watcher, stored *collection, from int64) error {
	for {
		if from < stored.horizon {
			return apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", from, stored.horizon))
		}
		missed := stored.since(from)
		if len(missed) == 0 {
			return nil
		}
		for _, ch := range missed {
			if err := r.converter.convert(w.kind, ch.old, ch.current); err != nil {
				return err
			}
			w.notify(ch, frames{})
			from = ch.revision
		}
	}
}

// askedRevision reads a resourceVersion that a client names. "" is zero.
func (r *reader) askedRevision(text string) (int64, error) {
	if text == "" {
		return 0, nil
	}
	revision, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, invalid(schema.GroupKind{Group: r.kind.Group, Kind: r.kind.Resource}, "", field.ErrorList{field.Invalid(field.NewPath("resourceVersion"), text, err.Error())})
	}
	if int64(revision) > r.store.revision {
		tooLarge := apierrors.NewTimeoutError(fmt.Sprintf("Too large resource version: %d, current: %d", revision, r.store.revision), 1)
		tooLarge.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: metav1.CauseTypeResourceVersionTooLarge, Message: "Too large resource version"}}
		return 0, tooLarge
	}
	return int64(revision), nil
}
