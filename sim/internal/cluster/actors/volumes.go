package actors

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/utils/ptr"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/builtin"
)

const noProvisioner = "kubernetes.io/no-provisioner"

// volumeController gives each claim a volume, and lets go of both when they are no longer used.
type volumeController struct {
	*actor
	claimQueue, volumeQueue *queue[name]
	volumes                 *store[*corev1.PersistentVolume]
	classes                 *store[*storagev1.StorageClass]
	// free holds the volumes that no claim has, and unbound the claims that found none.
	free, unbound set[name]
}

func startVolumes(a *actor) {
	b := &volumeController{
		actor: a, free: set[name]{}, unbound: set[name]{},
		volumes: newStore[corev1.PersistentVolume](a.informers, volumeKind), classes: newStore[storagev1.StorageClass](a.informers, classKind),
	}
	b.claimQueue, b.volumeQueue = newQueue(a, present(a.claims, b.syncClaim)), newQueue(a, present(b.volumes, b.syncVolume))
	follow(b.claimQueue, a.claims)
	follow(b.volumeQueue, b.volumes)
	retry := func() {
		b.claimQueue.add(b.unbound.sorted()...)
		clear(b.unbound)
	}
	b.classes.watch(func(_, _ *storagev1.StorageClass) { retry() })
	b.volumes.watch(func(old, pv *corev1.PersistentVolume) {
		if old != nil {
			delete(b.free, nameOf(old))
		}
		if pv != nil && pv.DeletionTimestamp == nil && (pv.Spec.ClaimRef == nil || pv.Spec.ClaimRef.UID == "") {
			b.free[nameOf(pv)] = struct{}{}
			retry()
		}
	})
	a.claims.watch(func(old, c *corev1.PersistentVolumeClaim) {
		if c == nil && old.Spec.VolumeName != "" {
			b.volumeQueue.add(name{name: old.Spec.VolumeName})
		}
	})
	podQueue := newQueue(a, present(a.pods, b.claimEphemeral))
	a.pods.watch(func(old, pod *corev1.Pod) {
		if old == nil {
			if slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Ephemeral != nil }) {
				podQueue.add(nameOf(pod))
			}
			b.claimQueue.add(claimsOf(pod)...)
		} else if pod == nil || shutDown(pod) {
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
	// A claim grows at once; the server has seen to it that its class allows that.
	pv := b.volumes.objects[name{name: c.Spec.VolumeName}].DeepCopy()
	if pv == nil || c.Spec.Resources.Requests.Storage().Cmp(*c.Status.Capacity.Storage()) <= 0 {
		return nil
	}
	pv.Spec.Capacity[corev1.ResourceStorage] = *c.Spec.Resources.Requests.Storage()
	if err := b.update(volumeKind, pv, ""); err != nil {
		return err
	}
	return b.markBound(c, pv)
}

// holds says whether a pod keeps a deleted claim, as one that has a node does in any phase.
// Only its own ephemeral claims may go before it, since it may be waiting for them.
func holds(pod *corev1.Pod, c *corev1.PersistentVolumeClaim) bool {
	return pod.Spec.NodeName != "" && (!shutDown(pod) || !metav1.IsControlledBy(c, pod))
}

func (b *volumeController) bind(c *corev1.PersistentVolumeClaim) error {
	class := b.classes.objects[name{name: ptr.Deref(c.Spec.StorageClassName, "")}]
	consumed := slices.ContainsFunc(b.pods.named(b.podsOfClaim[nameOf(c)]), func(pod *corev1.Pod) bool { return !ended(pod) })
	if class != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer && !consumed && c.Spec.VolumeName == "" {
		return nil
	}
	pv, err := b.volumeFor(c, class)
	if pv == nil || err != nil {
		b.unbound[nameOf(c)] = struct{}{}
		return err
	}
	c = c.DeepCopy()
	c.Spec.VolumeName = pv.Name
	stored, err := b.send("update", claimKind, nameOf(c), "", c)
	if err != nil {
		return err
	}
	return b.markBound(decode[corev1.PersistentVolumeClaim](stored), pv)
}

func (b *volumeController) markBound(c *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) error {
	c = c.DeepCopy()
	c.Status.Phase, c.Status.AccessModes, c.Status.Capacity = corev1.ClaimBound, pv.Spec.AccessModes, pv.Spec.Capacity
	return b.update(claimKind, c, "status")
}

// volumeFor reserves a free volume that fits, or provisions one. It returns nil if it can do neither.
func (b *volumeController) volumeFor(c *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) (*corev1.PersistentVolume, error) {
	ref := &corev1.ObjectReference{APIVersion: "v1", Kind: claimKind.Kind, Namespace: c.Namespace, Name: c.Name, UID: c.UID}
	provisioned := "pvc-" + string(c.UID)
	for _, earlier := range []string{c.Spec.VolumeName, provisioned} {
		if pv := b.volumes.objects[name{name: earlier}]; pv != nil && pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID == c.UID {
			return pv, nil
		}
	}
	if fitting := filter(b.volumes.named(b.free), func(pv *corev1.PersistentVolume) bool { return fits(pv, c) }); len(fitting) > 0 {
		pv := slices.MinFunc(fitting, func(x, y *corev1.PersistentVolume) int {
			return x.Spec.Capacity.Storage().Cmp(*y.Spec.Capacity.Storage())
		}).DeepCopy()
		pv.Spec.ClaimRef = ref
		return pv, b.update(volumeKind, pv, "")
	}
	// While there are no classes, any class is taken to exist; only "" asks for none.
	imaginary := len(b.classes.objects) == 0 && ptr.Deref(c.Spec.StorageClassName, "any") != ""
	if c.Spec.VolumeName != "" || c.Spec.Selector != nil || !imaginary && (class == nil || class.Provisioner == noProvisioner) {
		return nil, nil
	}
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: provisioned}, Spec: corev1.PersistentVolumeSpec{
		Capacity:    corev1.ResourceList{corev1.ResourceStorage: *c.Spec.Resources.Requests.Storage()},
		AccessModes: c.Spec.AccessModes, VolumeMode: c.Spec.VolumeMode, ClaimRef: ref,
		StorageClassName: ptr.Deref(c.Spec.StorageClassName, ""), PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "ctrlsim.dev", VolumeHandle: provisioned}},
	}}
	if class != nil {
		pv.Spec.PersistentVolumeReclaimPolicy = *class.ReclaimPolicy
	}
	return pv, b.create(volumeKind, pv)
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
	case phase == corev1.VolumeReleased && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete:
		return b.remove(volumeKind, pv)
	}
	return nil
}
