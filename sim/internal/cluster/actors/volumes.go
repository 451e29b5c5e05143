package actors

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/storage/ephemeral"
	volumehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/builtin"
	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
)

// volumeController gives each claim a volume, and lets go of both when they are no longer used.
type volumeController struct {
	*actor
	claimQueue, volumeQueue *queue[name]
	volumes                 *store[*corev1.PersistentVolume]
	classes                 *store[*storagev1.StorageClass]
	// free holds the volumes that no claim has, and unbound the claims that found none.
	free, unbound set[name]
	// fitted has the last answers of fitting.
	fitted map[*corev1.PersistentVolumeClaim][]*corev1.PersistentVolume
}

// newVolumeController follows claims and volumes, and syncs each as it is told.
func newVolumeController(a *actor, syncClaim func(*volumeController, *corev1.PersistentVolumeClaim) error, syncVolume func(*volumeController, *corev1.PersistentVolume) error) *volumeController {
	b := &volumeController{
		actor: a, free: set[name]{}, unbound: set[name]{}, fitted: map[*corev1.PersistentVolumeClaim][]*corev1.PersistentVolume{},
		volumes: newStore[corev1.PersistentVolume](a.informers, volumeKind), classes: newStore[storagev1.StorageClass](a.informers, classKind),
	}
	b.claimQueue = newQueue(a, present(a.claims, func(c *corev1.PersistentVolumeClaim) error { return syncClaim(b, c) }))
	b.volumeQueue = newQueue(a, present(b.volumes, func(pv *corev1.PersistentVolume) error { return syncVolume(b, pv) }))
	follow(b.claimQueue, a.claims)
	follow(b.volumeQueue, b.volumes)
	retry := func() {
		b.claimQueue.add(b.unbound.sorted()...)
		clear(b.unbound)
	}
	b.classes.watch(func(_, _ *storagev1.StorageClass) { retry() })
	b.volumes.watch(func(old, pv *corev1.PersistentVolume) {
		clear(b.fitted)
		if old != nil {
			delete(b.free, nameOf(old))
		}
		if pv != nil && pv.DeletionTimestamp == nil && (pv.Spec.ClaimRef == nil || pv.Spec.ClaimRef.UID == "") {
			b.free[nameOf(pv)] = struct{}{}
			retry()
		}
	})
	return b
}

func startVolumes(a *actor) {
	b := newVolumeController(a, (*volumeController).syncClaim, (*volumeController).syncVolume)
	a.binder = b
	a.claims.watch(func(old, c *corev1.PersistentVolumeClaim) {
		if c == nil && old.Spec.VolumeName != "" {
			b.volumeQueue.add(name{name: old.Spec.VolumeName})
		}
	})
	podQueue := newQueue(a, present(a.pods, b.claimEphemeral))
	a.claims.watch(func(old, c *corev1.PersistentVolumeClaim) {
		if c == nil {
			podQueue.add(a.podsOfClaim[nameOf(old)].sorted()...)
		}
	})
	a.pods.watch(func(old, pod *corev1.Pod) {
		if old == nil {
			if slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Ephemeral != nil }) {
				podQueue.add(nameOf(pod))
			}
			b.claimQueue.add(claimsOf(pod)...)
		} else if pod == nil || shutDown(pod) || a.scripted[nameOf(pod)] {
			b.claimQueue.add(claimsOf(old)...)
		}
	})
}

// claimEphemeral makes the claims of a pod's ephemeral volumes. One that an
// earlier pod of the same name has left is an error, and so is tried again.
func (b *volumeController) claimEphemeral(pod *corev1.Pod) error {
	for _, v := range pod.Spec.Volumes {
		if v.Ephemeral == nil || pod.DeletionTimestamp != nil {
			continue
		}
		var err error
		n, template := name{pod.Namespace, ephemeral.VolumeClaimName(pod, &v)}, v.Ephemeral.VolumeClaimTemplate
		if existing := b.claims.objects[n]; existing != nil {
			err = ephemeral.VolumeIsForPod(pod, existing)
		} else {
			err = b.create(claimKind, &corev1.PersistentVolumeClaim{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
				Namespace: n.namespace, Name: n.name, Labels: template.Labels, Annotations: template.Annotations, OwnerReferences: controlledBy(podKind, pod),
			}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *volumeController) syncClaim(c *corev1.PersistentVolumeClaim) error {
	switch {
	case c.DeletionTimestamp != nil:
		if slices.ContainsFunc(b.pods.named(b.podsOfClaim[nameOf(c)]), func(pod *corev1.Pod) bool { return holds(pod, c) }) {
			return nil
		}
		return b.dropFinalizer(claimKind, c, builtin.ClaimProtection)
	case c.Status.Phase == corev1.ClaimPending:
		return b.bind(c)
	}
	return b.grow(c)
}

// holds says whether a pod keeps a deleted claim, as one that has a node does in any phase.
// Only its own ephemeral claims may go before it, since it may be waiting for them.
func holds(pod *corev1.Pod, c *corev1.PersistentVolumeClaim) bool {
	return pod.Spec.NodeName != "" && (!shutDown(pod) || !metav1.IsControlledBy(c, pod))
}

// waitsForConsumer says whether it is for the scheduler to find a claim its volume.
func (b *volumeController) waitsForConsumer(c *corev1.PersistentVolumeClaim) bool {
	class := b.classOf(c)
	return class != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer && c.Spec.VolumeName == ""
}

func (b *volumeController) classOf(c *corev1.PersistentVolumeClaim) *storagev1.StorageClass {
	return b.classes.objects[name{name: ptr.Deref(c.Spec.StorageClassName, "")}]
}

func (b *volumeController) bind(c *corev1.PersistentVolumeClaim) error {
	pv, selected := b.smallestFree(c, nil, nil), c.Annotations[volumehelpers.AnnSelectedNode]
	// A pod whose status was given has been scheduled, as far as the scenario is concerned.
	given := slices.ContainsFunc(b.podsOfClaim[nameOf(c)].sorted(), func(pod name) bool { return b.scripted[pod] })
	if b.waitsForConsumer(c) && !given && b.reservedFor(c) == nil && (pv == nil || pv.Spec.ClaimRef == nil) {
		if pv = nil; selected == "" {
			b.unbound[nameOf(c)] = struct{}{}
			return nil
		}
	}
	return b.bindTo(c, pv)
}

// bindTo binds a claim to a free volume or, if that is nil, to a new one.
func (b *volumeController) bindTo(c *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) (err error) {
	switch reserved := b.reservedFor(c); {
	case reserved != nil:
		pv = reserved
	case pv != nil:
		pv = pv.DeepCopy()
		if pv.Spec.ClaimRef == nil {
			metav1.SetMetaDataAnnotation(&pv.ObjectMeta, volumehelpers.AnnBoundByController, "yes")
		}
		pv.Spec.ClaimRef = claimRef(c)
		err = b.update(volumeKind, pv, "")
	case b.provisions(c):
		pv, err = b.provision(c)
	}
	if pv == nil || err != nil {
		b.unbound[nameOf(c)] = struct{}{}
		return err
	}
	c = c.DeepCopy()
	if c.Spec.VolumeName == "" {
		metav1.SetMetaDataAnnotation(&c.ObjectMeta, volumehelpers.AnnBoundByController, "yes")
	}
	if class := b.classOf(c); class != nil && pv.Name == provisionedName(c) {
		c.Annotations = merged(c.Annotations, map[string]string{volumehelpers.AnnStorageProvisioner: class.Provisioner, volumehelpers.AnnBetaStorageProvisioner: class.Provisioner})
	}
	c.Spec.VolumeName = pv.Name
	metav1.SetMetaDataAnnotation(&c.ObjectMeta, volumehelpers.AnnBindCompleted, "yes")
	stored, err := b.send("update", claimKind, nameOf(c), "", c)
	if err != nil {
		return err
	}
	return b.markBound(apiserver.Typed[corev1.PersistentVolumeClaim](stored), pv)
}

func (b *volumeController) markBound(c *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) error {
	c = c.DeepCopy()
	c.Status.Phase, c.Status.AccessModes, c.Status.Capacity = corev1.ClaimBound, pv.Spec.AccessModes, pv.Spec.Capacity
	return b.update(claimKind, c, "status")
}

func claimRef(c *corev1.PersistentVolumeClaim) *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: "v1", Kind: claimKind.Kind, Namespace: c.Namespace, Name: c.Name, UID: c.UID, ResourceVersion: c.ResourceVersion}
}

// reservedFor returns the volume that an earlier sync has set aside for a claim, or nil.
func (b *volumeController) reservedFor(c *corev1.PersistentVolumeClaim) *corev1.PersistentVolume {
	for _, earlier := range []string{c.Spec.VolumeName, provisionedName(c)} {
		if pv := b.volumes.objects[name{name: earlier}]; pv != nil && pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID == c.UID {
			return pv
		}
	}
	return nil
}

// smallestFree returns the free volume that suits a claim best, or nil. One that names the claim comes first.
// It must not be among those taken, and must be in reach of the node, unless that is nil.
func (b *volumeController) smallestFree(c *corev1.PersistentVolumeClaim, node *corev1.Node, taken []*corev1.PersistentVolume) *corev1.PersistentVolume {
	for _, pv := range b.fitting(c) {
		if !slices.Contains(taken, pv) && (node == nil || reaches(node, pv)) {
			return pv
		}
	}
	return nil
}

// fitting returns the free volumes that a claim could have: first those that are kept for it, then
// the others by size. The scheduler asks for each node, so the answer lasts until a volume changes.
func (b *volumeController) fitting(c *corev1.PersistentVolumeClaim) []*corev1.PersistentVolume {
	if known, ok := b.fitted[c]; ok && shortcut.On() {
		return known
	}
	var fitting []*corev1.PersistentVolume
	for n := range b.free {
		if pv := b.volumes.objects[n]; fits(pv, c) {
			fitting = append(fitting, pv)
		}
	}
	slices.SortFunc(fitting, func(x, y *corev1.PersistentVolume) int {
		switch keptX, keptY := x.Spec.ClaimRef != nil, y.Spec.ClaimRef != nil; {
		case keptX && keptY:
			return cmp.Compare(x.Name, y.Name)
		case keptX:
			return -1
		case keptY:
			return 1
		}
		return cmp.Or(x.Spec.Capacity.Storage().Cmp(*y.Spec.Capacity.Storage()), cmp.Compare(x.Name, y.Name))
	})
	if len(b.fitted) == mostFitted {
		clear(b.fitted)
	}
	b.fitted[c] = fitting
	return fitting
}

// mostFitted is more than the claims of any usual pod.
const mostFitted = 32

func reaches(node *corev1.Node, pv *corev1.PersistentVolume) bool {
	if pv.Spec.NodeAffinity == nil {
		return true
	}
	matches, _ := schedulinghelpers.MatchNodeSelectorTerms(node, pv.Spec.NodeAffinity.Required)
	return matches
}

func fits(pv *corev1.PersistentVolume, c *corev1.PersistentVolumeClaim) bool {
	reserved := pv.Spec.ClaimRef
	return (c.Spec.VolumeName == "" || c.Spec.VolumeName == pv.Name) &&
		(reserved == nil || nameOf(c) == name{reserved.Namespace, reserved.Name}) &&
		pv.Spec.StorageClassName == ptr.Deref(c.Spec.StorageClassName, "") && *pv.Spec.VolumeMode == *c.Spec.VolumeMode &&
		pv.Spec.Capacity.Storage().Cmp(*c.Spec.Resources.Requests.Storage()) >= 0 &&
		(c.Spec.Selector == nil || compile(c.Spec.Selector).Matches(labels.Set(pv.Labels))) &&
		!slices.ContainsFunc(c.Spec.AccessModes, func(mode corev1.PersistentVolumeAccessMode) bool { return !slices.Contains(pv.Spec.AccessModes, mode) })
}

func (b *volumeController) syncVolume(pv *corev1.PersistentVolume) error {
	phase := corev1.VolumeAvailable
	if ref := pv.Spec.ClaimRef; ref != nil && ref.UID != "" {
		phase = corev1.VolumeReleased
		if c := b.claims.objects[name{ref.Namespace, ref.Name}]; c != nil && c.UID == ref.UID {
			phase = corev1.VolumeBound
		}
	}
	switch {
	case phase != pv.Status.Phase:
		pv = pv.DeepCopy()
		pv.Status.Phase = phase
		return b.update(volumeKind, pv, "status")
	case phase != corev1.VolumeBound && pv.DeletionTimestamp != nil:
		return b.dropFinalizer(volumeKind, pv, builtin.VolumeProtection)
	}
	return b.reclaim(pv)
}
