//go:build patched

package controlplane

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// point is a value that a figure took.
type point struct {
	at    time.Duration
	value int64
}

// record is what a controller could have seen of one run.
type record struct {
	objects map[trace.Ref]*unstructured.Unstructured
	// figures holds the course of numbers, such as the ready pods of a namespace. One that is absent is zero.
	figures map[string][]point
	// orders holds series of events, without repeats in a row.
	orders map[string][]string
	// collected says that the pods of a node have been deleted by force, one by one and in any order.
	collected bool
}

func newRecord() *record {
	return &record{objects: map[trace.Ref]*unstructured.Unstructured{}, figures: map[string][]point{}, orders: map[string][]string{}}
}

// compared are the kinds that the controllers under comparison write.
var compared = []string{
	"Pod", "ReplicaSet", "Deployment", "StatefulSet", "DaemonSet", "ControllerRevision", "Job", "CronJob", "PodDisruptionBudget",
	"PersistentVolumeClaim", "PersistentVolume", "Node", "Namespace", "ConfigMap", "Endpoints", "EndpointSlice",
}

func (r *record) observe(e *trace.Event) {
	if e.Type != trace.TypeChange || !slices.Contains(compared, e.Object.Kind) || strings.HasPrefix(e.Object.Namespace, "kube-") {
		return
	}
	changes := map[string]int64{}
	old, current := r.objects[e.Object], &unstructured.Unstructured{Object: e.Change.New}
	if old != nil {
		for figure, value := range figuresOf(old) {
			changes[figure] -= value
		}
	} else if e.Object.Kind == "Pod" {
		changes[e.Object.Namespace+" pods ever made"]++
	}
	if e.Change.New == nil {
		delete(r.objects, e.Object)
		current = nil
	} else {
		r.objects[e.Object] = current
		for figure, value := range figuresOf(current) {
			changes[figure] += value
		}
	}
	for figure, by := range changes {
		if course := r.figures[figure]; by != 0 && len(course) > 0 {
			r.figures[figure] = append(course, point{e.At, course[len(course)-1].value + by})
		} else if by != 0 {
			r.figures[figure] = []point{{0, 0}, {e.At, by}}
		}
	}
	if e.Object.Kind == "Node" {
		r.collected = r.collected || current == nil || current.GetLabels()[fenceLabel] != ""
	}
	r.noteOrder(e.Object, old, current)
}

// figuresOf returns what an object adds to the figures.
func figuresOf(o *unstructured.Unstructured) map[string]int64 {
	prefix := strings.TrimSpace(o.GetNamespace()+" "+o.GetKind()) + " "
	figures := map[string]int64{prefix + "exists": 1}
	holds := func(what string, does bool) {
		if does {
			figures[prefix+what] = 1
		}
	}
	holds("is not being deleted", o.GetDeletionTimestamp() == nil)
	holds("has an owner", len(o.GetOwnerReferences()) > 0)
	status, _ := o.Object["status"].(map[string]any)
	switch o.GetKind() {
	case "Pod":
		holds("of "+imageOf(o), true)
		holds("has a node", text(o.Object, "spec", "nodeName") != "")
		holds("is ready", conditionsOf(o)["Ready"] == "True")
		holds("has succeeded", status["phase"] == "Succeeded" && o.GetDeletionTimestamp() == nil)
		holds("has failed", status["phase"] == "Failed" && o.GetDeletionTimestamp() == nil)
		return figures
	case "Node":
		for _, taint := range list(o.Object, "spec", "taints") {
			holds(fmt.Sprint("has the taint ", taint["key"], ":", taint["effect"]), true)
		}
		return figures
	case "Endpoints":
		for _, subset := range list(o.Object, "subsets") {
			figures[prefix+"addresses"] += int64(len(list(subset, "addresses")))
		}
	}
	for field, value := range status {
		if n, isNumber := value.(int64); isNumber && field != "observedGeneration" {
			figures[prefix+"status."+field] = n
		}
	}
	for which, value := range conditionsOf(o) {
		holds(which, value == "True")
	}
	holds("is bound", status["phase"] == "Bound")
	return figures
}

// noteOrder follows the events whose order controllers rely on.
func (r *record) noteOrder(ref trace.Ref, old, current *unstructured.Unstructured) {
	add := func(series, event string) {
		if seen := r.orders[series]; len(seen) == 0 || seen[len(seen)-1] != event {
			r.orders[series] = append(seen, event)
		}
	}
	if old == nil || current == nil || (old.GetDeletionTimestamp() == nil) != (current.GetDeletionTimestamp() == nil) {
		r.noteLife(ref, old, current, add)
	}
	switch {
	case current == nil:
	case ref.Kind == "Job" && ref.Name == "app":
		var ends []string
		for _, which := range []string{"Complete", "Failed"} {
			if conditionsOf(current)[which] == "True" && conditionsOf(old)[which] != "True" {
				ends = append(ends, which)
			}
		}
		if len(ends) > 0 {
			add(ref.String(), fmt.Sprint(ends, " with live pods: ", r.count(ref.Namespace, "Pod", isLive)))
		}
	case ref.Kind == "PersistentVolumeClaim":
		add(ref.String()+" phase", text(current.Object, "status", "phase"))
	case ref.Kind == "Deployment":
		for _, c := range list(current.Object, "status", "conditions") {
			if reason := fmt.Sprint(c["reason"]); c["type"] == "Progressing" && (c["status"] == "False" || reason == "DeploymentPaused") {
				add(ref.String()+" halts", reason)
			}
		}
	}
}

// noteLife notes that an object was made, began to be deleted, or is gone, with what must have come first.
func (r *record) noteLife(ref trace.Ref, old, current *unstructured.Unstructured, add func(series, event string)) {
	switch {
	case current == nil && old.GetDeletionTimestamp() != nil && slices.Equal(old.GetFinalizers(), []string{"foregroundDeletion"}) && ref.Kind != "Pod":
		blockers := r.count(ref.Namespace, "", func(o *unstructured.Unstructured) bool {
			// The real StatefulSet controller makes its revision again, until the set is gone.
			return o.GetKind() != "ControllerRevision" && slices.ContainsFunc(list(o.Object, "metadata", "ownerReferences"), func(owner map[string]any) bool {
				return owner["uid"] == string(old.GetUID()) && owner["blockOwnerDeletion"] == true
			})
		})
		if blockers > 0 {
			add(ref.Namespace+" foreground deletion", ref.Kind+" went before a dependent")
		}
	case current == nil && ref.Kind == "Namespace":
		add(ref.String(), fmt.Sprint("gone with objects: ", r.count(ref.Name, "", func(*unstructured.Unstructured) bool { return true })))
	case ref.Kind == "Pod" && current != nil && current.GetLabels()["statefulset.kubernetes.io/pod-name"] != "":
		set := r.objects[trace.Ref{Group: "apps", Kind: "StatefulSet", Namespace: ref.Namespace, Name: "app"}]
		if set != nil && old == nil && !r.collected && text(set.Object, "spec", "podManagementPolicy") == "OrderedReady" {
			add(ref.Namespace+" ordered pods", ref.Name+" of "+imageOf(current))
		}
	case ref.Kind == "Pod" && old == nil:
		d := r.objects[trace.Ref{Group: "apps", Kind: "Deployment", Namespace: ref.Namespace, Name: "app"}]
		if d != nil && text(d.Object, "spec", "strategy", "type") == "Recreate" {
			others := r.count(ref.Namespace, "Pod", func(o *unstructured.Unstructured) bool { return isLive(o) && imageOf(o) != imageOf(current) })
			add(ref.Namespace+" recreated pods", fmt.Sprint(imageOf(current), " beside others: ", others > 0))
		}
	}
}

func isLive(pod *unstructured.Unstructured) bool {
	return !slices.Contains([]string{"Succeeded", "Failed"}, text(pod.Object, "status", "phase"))
}

// count takes every kind for "".
func (r *record) count(namespace, kind string, holds func(*unstructured.Unstructured) bool) (n int) {
	for o := range maps.Values(r.objects) {
		if o.GetNamespace() == namespace && (kind == "" || o.GetKind() == kind) && holds(o) {
			n++
		}
	}
	return n
}

func text(o map[string]any, path ...string) string {
	value, _, _ := unstructured.NestedString(o, path...)
	return value
}

func list(o map[string]any, path ...string) (items []map[string]any) {
	value, _, _ := unstructured.NestedFieldNoCopy(o, path...)
	all, _ := value.([]any)
	for _, item := range all {
		if fields, isMap := item.(map[string]any); isMap {
			items = append(items, fields)
		}
	}
	return items
}

// conditionsOf gives the status of each type. The object may be nil.
func conditionsOf(o *unstructured.Unstructured) map[string]string {
	all := map[string]string{}
	if o != nil {
		for _, c := range list(o.Object, "status", "conditions") {
			all[text(c, "type")] = text(c, "status")
		}
	}
	return all
}

// imageOf returns that of a pod, of a workload's template or of a revision, or "".
func imageOf(o *unstructured.Unstructured) string {
	for _, path := range [][]string{{"spec"}, {"spec", "template", "spec"}, {"data", "spec", "template", "spec"}} {
		for _, c := range list(o.Object, append(path, "containers")...) {
			return text(c, "image")
		}
	}
	return ""
}
