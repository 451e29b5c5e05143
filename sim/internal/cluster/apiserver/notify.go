package apiserver

import (
	"cmp"
	"context"
	"errors"
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/rbac"
)

// notifier is the notify stage: it tells watchers, the server's own parts and
// Options.OnChange of each change that is stored.
type notifier struct {
	*call
	store          *store
	converter      *converter
	roles          *rbac.Authorizer
	webhookConfigs *webhookConfigs
	onChange       func(context.Context, Change)
	// unsettled names the CRDs that this request has given work to do.
	unsettled []string
}

// convertForWatchers readies a change for every version in which the kind is
// watched, so that no webhook runs between storing it and announcing it. A watch
// whose version cannot be had ends.
func (n *notifier) convertForWatchers(stored *collection, old, next *entry) error {
	for {
		i := slices.IndexFunc(stored.watchers, func(w *watcher) bool {
			return old != nil && old.in(w.kind) == nil || next != nil && next.in(w.kind) == nil
		})
		if i < 0 {
			return nil
		}
		kv := stored.watchers[i].kind
		if err := n.converter.convert(kv, old, next); errors.As(err, new(unmodelledError)) {
			return err
		} else if err != nil {
			stored.endWatches(func(w *watcher) bool { return w.kind == kv })
		}
	}
}

// announce tells the watchers of a change, then the server's own parts, and then its owner.
func (n *notifier) announce(stored *collection, ch change, kv *kindVersion) {
	made := frames{}
	for _, w := range stored.watchers {
		w.notify(ch, made)
	}
	told := Change{Kind: kv.Kind, Subresource: n.Subresource}
	if ch.old != nil {
		told.Old = cmp.Or(ch.old.in(kv), ch.old).fields()
	}
	if ch.current != nil {
		like := either(told.Old, stored.latest)
		told.New, told.Typed = ch.current.fieldsLike(like, either(n.content, like)), ch.current.object()
		stored.latest = told.New
	}
	n.roles.Observe(kv.GroupKind(), told.Old, told.New)
	switch {
	case kv.Group == admissionregistrationv1.GroupName:
		n.webhookConfigs.fresh = false
	case kv.resourceType.resource == definitions:
		n.unsettled = append(n.unsettled, cmp.Or(ch.current, ch.old).name)
	case kv.CRD != nil && len(stored.byNamespace) == 0 && n.store.terminating(kv):
		n.unsettled = append(n.unsettled, kv.CRD.Name)
	}
	if n.onChange != nil {
		n.onChange(n.ctx, told)
	}
}

func either(first, second Object) Object {
	if first != nil {
		return first
	}
	return second
}

// watcher is one open watch.
type watcher struct {
	kind      *kindVersion
	selected  selector
	encoding  encoding
	bookmarks bool
	// told is the latest revision that the client knows of.
	told int64
	send func(WatchEvent)
}

// frames holds the events of one change, so that each is encoded once for all watchers.
type frames map[frameKey][]byte

type frameKey struct {
	kind     *kindVersion
	encoding encoding
	event    watch.EventType
}

// notify sends what a change is to this watcher. An object that comes to match
// its selector is added, and one that ceases to is deleted, in its last state
// that matched.
func (w *watcher) notify(ch change, made frames) {
	old, current := ch.old.in(w.kind), ch.current.in(w.kind)
	key := frameKey{kind: w.kind, encoding: w.encoding}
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
	w.told = max(w.told, ch.revision)
	w.send(WatchEvent{Frame: made[key]})
}

func (w *watcher) bookmark(revision int64, annotations map[string]string) {
	obj := w.kind.model.empty()
	obj.SetResourceVersion(formatRevision(revision))
	obj.SetAnnotations(annotations)
	w.told = revision
	w.send(WatchEvent{Frame: w.encoding.frame(watch.Bookmark, w.encoding.object(newEntry(w.kind, obj))), Periodic: annotations == nil})
}

func (w *watcher) fail(err error) {
	w.send(WatchEvent{Frame: w.encoding.frame(watch.Error, w.encoding.value(statusOf(err))), Last: true})
}

// selector chooses objects of one version.
type selector struct {
	namespace string
	labels    labels.Selector
	fields    fields.Selector
	// beyondMetadata says that the field selector needs the kind's own fields.
	beyondMetadata bool
}

func (s selector) everything() bool { return s.labels.Empty() && s.fields.Empty() }

func (s selector) matches(e *entry) bool {
	if e == nil || s.namespace != "" && s.namespace != e.namespace {
		return false
	}
	if !s.labels.Empty() && !s.labels.Matches(labels.Set(e.object().GetLabels())) {
		return false
	}
	if s.fields.Empty() {
		return true
	}
	set := fields.Set{}
	if s.beyondMetadata {
		set = e.kind.rules.Fields(e.fields())
	}
	set[metav1.ObjectNameField], set["metadata.namespace"] = e.name, e.namespace
	return s.fields.Matches(set)
}
