package actors

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// templateHash has the form of a real cluster's hash, but not its value.
func templateHash(template *corev1.PodTemplateSpec) string {
	hash := fnv.New32a()
	utilruntime.Must(json.NewEncoder(hash).Encode(template))
	return rand.SafeEncodeString(fmt.Sprint(hash.Sum32()))
}

// revisionData is what a ControllerRevision holds: a patch that restores a template.
type revisionData struct {
	Spec struct {
		Template struct {
			Patch                  string `json:"$patch"`
			corev1.PodTemplateSpec `json:",inline"`
		} `json:"template"`
	} `json:"spec"`
}

// history names the templates of one kind's sets, and keeps their ControllerRevisions.
type history struct {
	*actor
	kind      *catalog.Kind
	revisions *store[*appsv1.ControllerRevision]
	// arrived holds the hash of the template that each set was created with, until its first sync.
	arrived map[types.UID]string
	// dumped holds the hashes that templates had in the cluster which they were dumped from.
	// Their pods carry those, and would otherwise be replaced as outdated.
	dumped map[templateID]string
}

type templateID struct {
	set  name
	hash string
}

func newHistory[T object](a *actor, sets *store[T], templateOf func(T) *corev1.PodTemplateSpec) *history {
	h := &history{
		actor: a, kind: sets.kind, revisions: newStore[appsv1.ControllerRevision](a.informers, revisionKind),
		arrived: map[types.UID]string{}, dumped: map[templateID]string{},
	}
	sets.watch(func(old, set T) {
		var none T
		if old == none {
			h.arrived[set.GetUID()] = templateHash(templateOf(set))
		} else if set == none {
			delete(h.arrived, old.GetUID())
		}
	})
	return h
}

// meet is called at each sync. At a set's first, it asks for the hash that the
// set's status and pods know its template by, which is "" unless they are from a dump.
func (h *history) meet(set metav1.Object, dumpedHash func() string) {
	if own, first := h.arrived[set.GetUID()]; first {
		delete(h.arrived, set.GetUID())
		if hash := dumpedHash(); hash != "" {
			h.dumped[templateID{nameOf(set), own}] = hash
		}
	}
}

// record makes sure that a ControllerRevision of the set holds the template, and
// returns its hash. That revision has the highest number, also after a rollback.
func (h *history) record(set metav1.Object, template *corev1.PodTemplateSpec) (string, error) {
	hash := templateHash(template)
	hash = cmp.Or(h.dumped[templateID{nameOf(set), hash}], hash)
	n := name{set.GetNamespace(), set.GetName() + "-" + hash}
	var highest int64
	for _, revision := range h.revisions.controlledBy(set) {
		highest = max(highest, revision.Revision)
	}
	switch existing := h.revisions.objects[n]; {
	case set.GetDeletionTimestamp() != nil:
		return hash, nil
	case existing != nil && metav1.IsControlledBy(existing, set) && existing.Revision < highest:
		existing = existing.DeepCopy()
		existing.Revision = highest + 1
		return hash, h.update(revisionKind, existing, "")
	case existing != nil && metav1.GetControllerOfNoCopy(existing) != nil:
		return hash, nil
	case existing != nil:
		return hash, h.setMetadata(revisionKind, existing, "ownerReferences", slices.Concat(existing.OwnerReferences, controlledBy(h.kind, set)))
	}
	var data revisionData
	data.Spec.Template.Patch, data.Spec.Template.PodTemplateSpec = "replace", *template
	// The data may never change by a byte, so its keys are sorted, as a patch of the owners leaves them.
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&data)
	if err != nil {
		return "", err
	}
	raw, err := json.Marshal(fields)
	if err != nil {
		return "", err
	}
	hashLabel := "controller.kubernetes.io/hash"
	if h.kind == daemonSetKind {
		hashLabel = appsv1.DefaultDaemonSetUniqueLabelKey
	}
	return hash, h.create(revisionKind, &appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: n.namespace, Name: n.name, OwnerReferences: controlledBy(h.kind, set),
			Labels: merged(template.Labels, map[string]string{hashLabel: hash}), Annotations: set.GetAnnotations(),
		},
		Data:     runtime.RawExtension{Raw: raw},
		Revision: highest + 1,
	})
}

// prune deletes the oldest of a set's unused revisions, past its history's limit.
// inUse holds names of revisions, or their hashes.
func (h *history) prune(set metav1.Object, limit int32, inUse ...string) error {
	revisions := h.revisions.controlledBy(set)
	if len(revisions) <= int(limit) || set.GetDeletionTimestamp() != nil {
		return nil
	}
	for _, pod := range h.pods.controlledBy(set) {
		inUse = append(inUse, pod.Labels[appsv1.ControllerRevisionHashLabelKey])
	}
	unused := filter(revisions, func(r *appsv1.ControllerRevision) bool {
		return !slices.Contains(inUse, r.Name) && !slices.Contains(inUse, strings.TrimPrefix(r.Name, set.GetName()+"-"))
	})
	slices.SortStableFunc(unused, func(a, b *appsv1.ControllerRevision) int { return cmp.Compare(a.Revision, b.Revision) })
	var errs []error
	for _, revision := range unused[:max(0, len(unused)-int(max(0, limit)))] {
		errs = append(errs, h.remove(revisionKind, revision))
	}
	return errors.Join(errs...)
}

// revisionTemplate returns the template that a ControllerRevision holds, or nil.
func (a *actor) revisionTemplate(n name) *corev1.PodTemplateSpec {
	var data revisionData
	if revision := fetch[appsv1.ControllerRevision](a.informers, revisionKind, n); revision == nil || json.Unmarshal(revision.Data.Raw, &data) != nil {
		return nil
	}
	return &data.Spec.Template.PodTemplateSpec
}
