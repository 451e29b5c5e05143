package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/utils/ptr"
)

func (c *call) delete() (*Response, error) {
	if err := c.readDeleteOptions(); err != nil {
		return nil, err
	}
	//nolint:staticcheck // old clients still send OrphanDependents
	if c.kind.GroupResource() == jobs && c.deletion.PropagationPolicy == nil && c.deletion.OrphanDependents == nil {
		c.warn("child pods are preserved by default when jobs are deleted; set propagationPolicy=Background to remove them or set propagationPolicy=Orphan to suppress this warning")
	}
	last, gone, err := c.deleteNamed()
	switch {
	case err != nil:
		return nil, err
	case !gone && !ptr.Deref(c.deletion.OrphanDependents, true): //nolint:staticcheck // old clients still send it
		return c.show(http.StatusAccepted, last)
	case !gone || c.kind.rules.ReturnDeleted:
		return c.show(http.StatusOK, last)
	}
	return jsonResponse(http.StatusOK, &metav1.Status{
		TypeMeta: statusType,
		Status:   metav1.StatusSuccess,
		Details:  &metav1.StatusDetails{Name: c.Name, Group: c.kind.Group, Kind: c.kind.Resource, UID: last.object().GetUID()},
	}), nil
}

func (c *call) readDeleteOptions() (err error) {
	options := &metav1.DeleteOptions{}
	switch {
	case len(c.Body) == 0:
		err = c.readQuery(options)
	case c.contentType() == runtime.ContentTypeProtobuf:
		err = decodeProtobuf(c.Body, options)
	default:
		err = yaml.Unmarshal(c.Body, options)
	}
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	return c.setDeleteOptions(options)
}

func (c *call) setDeleteOptions(options *metav1.DeleteOptions) error {
	if ptr.Deref(options.IgnoreStoreReadErrorWithClusterBreakingPotential, false) {
		return unmodelled("deleting a corrupt object")
	}
	if ptr.Deref(options.GracePeriodSeconds, 0) < 0 {
		options.GracePeriodSeconds = ptr.To[int64](1)
	}
	options.TypeMeta = optionsType("DeleteOptions")
	c.deletion, c.dryRun = options, c.dryRun || len(options.DryRun) > 0
	return invalidOptions("DeleteOptions", metavalidation.ValidateDeleteOptions(options))
}

// deleteNamed deletes the object that the request names, or marks it for
// deletion. It returns the object's last state.
func (c *call) deleteNamed() (last *entry, gone bool, err error) {
	for {
		if last, gone, err = c.tryDelete(); !errors.Is(err, errRaced) {
			return last, gone, err
		}
	}
}

func (c *call) tryDelete() (last *entry, gone bool, err error) {
	stored := c.stored()
	if stored == nil {
		return nil, false, c.notFound()
	}
	old, err := c.view(stored, c.kind)
	if err != nil {
		return nil, false, err
	}
	before := old.object()
	if err := c.checkPreconditions(before); err != nil {
		return nil, false, err
	}
	obj := shallowCopy(before)
	hold, pending := c.markDeleted(obj)
	if pending {
		return stored, false, nil
	}
	// Deleting a pod for an eviction is no request of its own.
	if c.Subresource == "" {
		if _, err := c.mutate(admission.Delete, nil, before); err != nil {
			return nil, false, err
		}
		if err := c.admit(admission.Delete, nil, before); err != nil {
			return nil, false, err
		}
	}
	if hold || obj.GetDeletionTimestamp() != before.GetDeletionTimestamp() || obj.GetDeletionGracePeriodSeconds() != before.GetDeletionGracePeriodSeconds() {
		if stored, err = c.save(obj, stored); hold || err != nil {
			return stored, false, err
		}
	}
	last, err = c.remove(stored)
	return last, true, err
}

func (c *call) remove(stored *entry) (*entry, error) {
	if c.dryRun {
		return stored, nil
	}
	return c.commit(stored, nil)
}

func (c *call) checkPreconditions(obj object) error {
	wanted, kind := c.deletion.Preconditions, schema.GroupResource{Group: c.kind.Group, Resource: c.kind.Kind.Kind}
	switch {
	case wanted == nil:
	case wanted.UID != nil && *wanted.UID != obj.GetUID():
		return apierrors.NewConflict(kind, c.Name, fmt.Errorf(
			"the UID in the precondition (%s) does not match the UID in record (%s). The object might have been deleted and then recreated", *wanted.UID, obj.GetUID()))
	case wanted.ResourceVersion != nil && *wanted.ResourceVersion != obj.GetResourceVersion():
		return apierrors.NewConflict(kind, c.Name, fmt.Errorf(
			"the ResourceVersion in the precondition (%s) does not match the ResourceVersion in record (%s). The object might have been modified", *wanted.ResourceVersion, obj.GetResourceVersion()))
	}
	return nil
}

// markDeleted sets in obj what this deletion does to it. hold says that the
// object must stay for now, and pending that an earlier deletion stands as it is.
func (c *call) markDeleted(obj object) (hold, pending bool) {
	meta, moment := metaOf(obj), now()
	first := meta.DeletionTimestamp == nil
	switch obj := obj.(type) {
	case *corev1.Namespace:
		if first {
			meta.DeletionTimestamp, meta.Finalizers, obj.Status.Phase = &moment, c.finalizersFor(meta), corev1.NamespaceTerminating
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
	if graceful && !c.setGrace(obj) {
		return true, true
	}
	meta.Finalizers = c.finalizersFor(meta)
	if !graceful && len(meta.Finalizers) > 0 {
		if first || moment.Before(meta.DeletionTimestamp) {
			meta.DeletionTimestamp = &moment
		}
		meta.DeletionGracePeriodSeconds = ptr.To[int64](0)
	}
	if first && meta.Generation > 0 {
		meta.Generation++
	}
	return len(meta.Finalizers) > 0 || ptr.Deref(meta.DeletionGracePeriodSeconds, 0) > 0, false
}

// setGrace begins or shortens a grace period. It returns false if one stands that is no longer.
func (c *call) setGrace(obj object) bool {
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
func (c *call) finalizersFor(meta *metav1.ObjectMeta) []string {
	isPolicy := func(name string) bool {
		return name == metav1.FinalizerOrphanDependents || name == metav1.FinalizerDeleteDependents
	}
	var policy metav1.DeletionPropagation
	switch orphan := c.deletion.OrphanDependents; { //nolint:staticcheck // old clients still send it
	case c.kind.family.resource == events:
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
