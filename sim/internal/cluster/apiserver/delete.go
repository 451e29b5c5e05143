package apiserver

import (
	"errors"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/utils/ptr"
)

func serveDelete(p *pipeline) (*Response, error) {
	if err := p.decoder.readDeleteOptions(); err != nil {
		return nil, err
	}
	//nolint:staticcheck // old clients still send OrphanDependents
	if p.kind.GroupResource() == jobs && p.deletion.PropagationPolicy == nil && p.deletion.OrphanDependents == nil {
		p.warn("child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove them or set propagationPolicy=Orphan to suppress this warning")
	}
	last, gone, err := deleteNamed(p)
	switch {
	case err != nil:
		return nil, err
	case !gone && !ptr.Deref(p.deletion.OrphanDependents, true): //nolint:staticcheck // old clients still send it
		return p.reader.show(http.StatusAccepted, last)
	case !gone || p.kind.rules.ReturnDeleted:
		return p.reader.show(http.StatusOK, last)
	}
	return jsonResponse(http.StatusOK, &metav1.Status{
		TypeMeta: statusType,
		Status:   metav1.StatusSuccess,
		Details:  &metav1.StatusDetails{Name: p.Name, Group: p.kind.Group, Kind: p.kind.Resource, UID: last.object().GetUID()},
	}), nil
}

// deleteNamed deletes the object that the request names, or marks it for
// deletion. It returns the object's last state.
func deleteNamed(p *pipeline) (last *entry, gone bool, err error) {
	for {
		if last, gone, err = tryDelete(p); !errors.Is(err, errRaced) {
			return last, gone, err
		}
	}
}

func tryDelete(p *pipeline) (last *entry, gone bool, err error) {
	stored := p.storer.stored()
	if stored == nil {
		return nil, false, p.notFound()
	}
	old, err := p.converter.view(stored, p.kind)
	if err != nil {
		return nil, false, err
	}
	before := old.object()
	if err := p.validator.checkPreconditions(before); err != nil {
		return nil, false, err
	}
	obj := shallowCopy(before)
	hold, pending := markDeleted(&p.call, obj)
	if pending {
		return stored, false, nil
	}
	// Deleting a pod for an eviction is no request of its own.
	if p.Subresource == "" {
		if _, err := p.admitter.mutate(admission.Delete, nil, before); err != nil {
			return nil, false, err
		}
		if err := p.admitter.admit(admission.Delete, nil, before); err != nil {
			return nil, false, err
		}
	}
	if hold || obj.GetDeletionTimestamp() != before.GetDeletionTimestamp() || obj.GetDeletionGracePeriodSeconds() != before.GetDeletionGracePeriodSeconds() {
		if stored, err = p.storer.save(obj, stored); hold || err != nil {
			return stored, false, err
		}
	}
	last, err = p.storer.remove(stored)
	return last, true, err
}

// markDeleted sets in obj what this deletion does to it. hold says that the
// object must stay for now, and pending that an earlier deletion stands as it is.
func markDeleted(c *call, obj object) (hold, pending bool) {
	meta, moment := metaOf(obj), now()
	first := meta.DeletionTimestamp == nil
	switch obj := obj.(type) {
	case *corev1.Namespace:
		if first {
			meta.DeletionTimestamp, meta.Finalizers, obj.Status.Phase = &moment, finalizersFor(c, meta), corev1.NamespaceTerminating
		}
		if first || len(obj.Spec.Finalizers) > 0 {
			return true, !first
		}
	case *apiextensionsv1.CustomResourceDefinition:
		if first {
			meta.DeletionTimestamp = &moment
			beginCleanup(obj)
			return true, false
		}
	}
	graceful := c.kind.rules.Grace != nil && (first || ptr.Deref(meta.DeletionGracePeriodSeconds, 0) > 0)
	if graceful && !setGrace(c, obj) {
		return true, true
	}
	meta.Finalizers = finalizersFor(c, meta)
	if !graceful && len(meta.Finalizers) > 0 {
		if first || moment.Before(meta.DeletionTimestamp) {
			meta.DeletionTimestamp = &moment
		}
		meta.DeletionGracePeriodSeconds = new(int64(0))
	}
	if first && meta.Generation > 0 {
		meta.Generation++
	}
	return len(meta.Finalizers) > 0 || ptr.Deref(meta.DeletionGracePeriodSeconds, 0) > 0, false
}

// setGrace begins or shortens a grace period. It returns false if one stands that is no longer.
func setGrace(c *call, obj object) bool {
	meta, asked, moment := metaOf(obj), c.deletion.GracePeriodSeconds, now()
	var seconds int64
	began := moment.Time
	if meta.DeletionTimestamp == nil {
		seconds = c.kind.rules.Grace(obj, asked)
	} else {
		if asked == nil || *asked >= *meta.DeletionGracePeriodSeconds {
			return false
		}
		seconds, began = *asked, meta.DeletionTimestamp.Add(-time.Duration(*meta.DeletionGracePeriodSeconds)*time.Second)
	}
	ends := metav1.NewTime(began.Add(time.Duration(seconds) * time.Second))
	if ends.Before(&moment) {
		ends, seconds = moment, min(seconds, 1)
	}
	meta.DeletionTimestamp, meta.DeletionGracePeriodSeconds = &ends, &seconds
	return true
}

// finalizersFor returns an object's finalizers with the one that tells the
// garbage collector what to do with its dependents.
func finalizersFor(c *call, meta *metav1.ObjectMeta) []string {
	isPolicy := func(name string) bool {
		return name == metav1.FinalizerOrphanDependents || name == metav1.FinalizerDeleteDependents
	}
	var policy metav1.DeletionPropagation
	switch orphan := c.deletion.OrphanDependents; { //nolint:staticcheck // old clients still send it
	case c.kind.resourceType.resource == events:
		return meta.Finalizers
	case orphan != nil && *orphan:
		policy = metav1.DeletePropagationOrphan
	case orphan != nil:
	case c.deletion.PropagationPolicy != nil:
		policy = *c.deletion.PropagationPolicy
	case slices.ContainsFunc(meta.Finalizers, isPolicy):
		return meta.Finalizers
	case c.kind.GroupResource() == jobs || c.kind.GroupResource() == corev1.Resource("replicationcontrollers"):
		policy = metav1.DeletePropagationOrphan // their first versions did so, and still do
	}
	finalizers := slices.DeleteFunc(slices.Clone(meta.Finalizers), isPolicy)
	switch policy {
	case metav1.DeletePropagationOrphan:
		finalizers = append(finalizers, metav1.FinalizerOrphanDependents)
	case metav1.DeletePropagationForeground:
		finalizers = append(finalizers, metav1.FinalizerDeleteDependents)
	}
	if sets.New(finalizers...).Equal(sets.New(meta.Finalizers...)) {
		return meta.Finalizers
	}
	return finalizers
}

// serveDeleteCollection answers with the objects as they were before.
func serveDeleteCollection(p *pipeline) (*Response, error) {
	meta, entries, err := p.reader.page()
	if err != nil {
		return nil, err
	}
	if err := p.decoder.readDeleteOptions(); err != nil {
		return nil, err
	}
	whole := p.Request
	defer func() { p.Request = whole }()
	for _, e := range entries {
		one := *whole
		one.Name, p.Request = e.name, &one
		if _, _, err := deleteNamed(p); err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return p.respondList(meta, entries), nil
}
