package actors

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// namespaceRetry is the longest that the real controller waits before it tries a namespace again.
const namespaceRetry = time.Minute

// namespaceController empties a deleted namespace, and then lets it go.
type namespaceController struct {
	*actor
	queue       *queue[name]
	terminating map[string]bool
}

// remains is what a sweep could not remove.
type remains struct {
	resources, finalizers map[string]int
	failures              []error
	// undiscovered says why there may be kinds that were not swept.
	undiscovered error
	// unwatched says that something remains in an aggregated API, of whose going no change will tell.
	unwatched bool
}

func startNamespaces(a *actor) {
	s := &namespaceController{actor: a, terminating: map[string]bool{}}
	s.queue = newQueue(a, s.sync)
	a.on(namespaceKind, func(change apiserver.Change) {
		if ns := changed(change); change.New == nil {
			delete(s.terminating, ns.GetName())
		} else if ns.GetDeletionTimestamp() != nil && !s.terminating[ns.GetName()] {
			s.terminating[ns.GetName()] = true
			s.queue.add(nameOf(ns))
		}
	})
	a.on(apiServiceKind, func(apiserver.Change) {
		for _, ns := range slices.Sorted(maps.Keys(s.terminating)) {
			s.queue.add(name{name: ns})
		}
	})
	a.everything = append(a.everything, func(change apiserver.Change) {
		if len(s.terminating) > 0 && change.New == nil && s.terminating[changed(change).GetNamespace()] {
			s.queue.add(name{name: changed(change).GetNamespace()})
		}
	})
}

func (s *namespaceController) sync(n name) error {
	ns := fetch[corev1.Namespace](s.informers, namespaceKind, n)
	if ns == nil || ns.DeletionTimestamp == nil || !slices.Contains(ns.Spec.Finalizers, corev1.FinalizerKubernetes) {
		return nil
	}
	left := remains{resources: map[string]int{}, finalizers: map[string]int{}}
	aggregated := s.discoverAggregated(&left)
	// Pods go first, so that none runs on without its NetworkPolicy.
	s.sweep(podKind, ns.Name, &left)
	podsRemain := len(left.resources) > 0
	if podsRemain {
		left = remains{failures: left.failures, undiscovered: left.undiscovered} // the real controller reports none of them
	} else {
		for _, kind := range s.cluster.Kinds() {
			if kind.Namespaced {
				s.sweep(kind, ns.Name, &left)
			}
		}
		s.sweepAggregated(aggregated, ns.Name, &left)
	}
	if conditions := left.conditions(ns.Status.Conditions); !same(conditions, ns.Status.Conditions) {
		ns.Status.Conditions = conditions
		stored, err := s.send("update", namespaceKind, n, "status", ns)
		if err != nil {
			return err
		}
		ns = apiserver.Typed[corev1.Namespace](stored)
	}
	if left.unwatched || left.undiscovered != nil || len(aggregated) > 0 && len(left.failures) > 0 {
		s.queue.due(n, time.Now().Add(namespaceRetry))
		return nil
	} else if podsRemain || len(left.resources) > 0 {
		return errors.Join(left.failures...)
	}
	ns.Spec.Finalizers = slices.DeleteFunc(ns.Spec.Finalizers, func(f corev1.FinalizerName) bool { return f == corev1.FinalizerKubernetes })
	return s.update(namespaceKind, ns, "finalize")
}

func (s *namespaceController) sweep(kind *catalog.Kind, namespace string, left *remains) {
	for _, stored := range s.cluster.List(kind.GroupResource(), namespace) {
		obj := &unstructured.Unstructured{Object: stored}
		// A deletion in the background calls off one that waits for dependents.
		if obj.GetDeletionTimestamp() == nil || ownPolicy(obj) != metav1.DeletePropagationBackground {
			if err := s.remove(kind, obj); err != nil {
				left.failures = append(left.failures, err)
			}
		}
		if obj = s.get(idOf(kind, nameOf(obj))); obj != nil {
			left.add(kind.GroupResource(), obj)
		}
	}
}

func (r *remains) add(gr schema.GroupResource, obj metav1.Object) {
	r.resources[gr.Resource+"."+gr.Group]++
	for _, finalizer := range obj.GetFinalizers() {
		r.finalizers[finalizer]++
	}
}

// conditions returns the real controller's report, with the times of those in old that stand.
func (r *remains) conditions(old []corev1.NamespaceCondition) []corev1.NamespaceCondition {
	all := []corev1.NamespaceCondition{
		{Type: corev1.NamespaceDeletionDiscoveryFailure, Reason: "ResourcesDiscovered", Message: "All resources successfully discovered"},
		{Type: corev1.NamespaceDeletionGVParsingFailure, Reason: "ParsedGroupVersions", Message: "All legacy kube types successfully parsed"},
		{Type: corev1.NamespaceDeletionContentFailure, Reason: "ContentDeleted", Message: "All content successfully deleted, may be waiting on finalization"},
		{Type: corev1.NamespaceContentRemaining, Reason: "ContentRemoved", Message: "All content successfully removed"},
		{Type: corev1.NamespaceFinalizersRemaining, Reason: "ContentHasNoFinalizers", Message: "All content-preserving finalizers finished"},
	}
	for i := range all {
		c := &all[i]
		c.Status, c.LastTransitionTime = corev1.ConditionTrue, now()
		switch {
		case c.Type == corev1.NamespaceDeletionDiscoveryFailure && r.undiscovered != nil:
			c.Reason, c.Message = "DiscoveryFailed", r.undiscovered.Error()
		case c.Type == corev1.NamespaceDeletionContentFailure && len(r.failures) > 0:
			c.Reason, c.Message = "ContentDeletionFailed", "Failed to delete all resource types: "+r.failures[0].Error()
		case c.Type == corev1.NamespaceContentRemaining && len(r.resources) > 0:
			c.Reason, c.Message = "SomeResourcesRemain", "Some resources are remaining: "+tally("%s has %d resource instances", r.resources)
		case c.Type == corev1.NamespaceFinalizersRemaining && len(r.finalizers) > 0:
			c.Reason, c.Message = "SomeFinalizersRemain", "Some content in the namespace has finalizers remaining: "+tally("%s in %d resource instances", r.finalizers)
		default:
			c.Status = corev1.ConditionFalse
		}
		if i < len(old) && old[i].Type == c.Type && old[i].Status == c.Status {
			c.LastTransitionTime = old[i].LastTransitionTime
		}
	}
	return all
}

// tally words each count by a format that takes its name, then its number.
func tally(format string, counts map[string]int) string {
	var parts []string
	for what, count := range counts {
		parts = append(parts, fmt.Sprintf(format, what, count))
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}
