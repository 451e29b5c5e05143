package actors

import (
	"cmp"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	volumehelpers "k8s.io/component-helpers/storage/volume"
)

const reasonNoVolume = "node(s) didn't find available persistent volumes to bind"

// delayed says whether a claim gets its volume only with its first pod's node.
func (p *podScheduler) delayed(c *corev1.PersistentVolumeClaim) bool {
	return p.binder != nil && c.Status.Phase == corev1.ClaimPending && p.binder.waitsForConsumer(c)
}

// delayedClaims returns those of a pod, smallest first.
func (p *podScheduler) delayedClaims(pod *corev1.Pod) (claims []*corev1.PersistentVolumeClaim) {
	for _, n := range claimsOf(pod) {
		if c := p.claims.objects[n]; p.delayed(c) && !slices.Contains(claims, c) {
			claims = append(claims, c)
		}
	}
	slices.SortStableFunc(claims, func(a, b *corev1.PersistentVolumeClaim) int {
		return a.Spec.Resources.Requests.Storage().Cmp(*b.Spec.Resources.Requests.Storage())
	})
	return claims
}

// volumesOn finds each claim a free volume in reach of a node, or nil where one is to be
// provisioned. The node is nil for the implicit one.
func (p *podScheduler) volumesOn(node *corev1.Node, claims []*corev1.PersistentVolumeClaim) (volumes []*corev1.PersistentVolume, found bool) {
	for _, c := range claims {
		pv := p.binder.smallestFree(c, node, volumes)
		if selected := c.Annotations[volumehelpers.AnnSelectedNode]; node != nil && cmp.Or(selected, node.Name) != node.Name || pv == nil && !p.binder.provisionsOn(c, node) {
			return nil, false
		}
		volumes = append(volumes, pv)
	}
	return volumes, true
}

// bindVolumes gives a pod's delayed claims their volumes. It waits for nothing, so that no other pod takes the node meanwhile.
func (p *podScheduler) bindVolumes(pod *corev1.Pod, node string) error {
	claims := p.delayedClaims(pod)
	volumes, _ := p.volumesOn(p.nodes.objects[name{name: node}], claims)
	for i, pv := range volumes {
		c := claims[i].DeepCopy()
		if pv == nil {
			metav1.SetMetaDataAnnotation(&c.ObjectMeta, volumehelpers.AnnSelectedNode, node)
		}
		if err := p.binder.bindTo(c, pv); err != nil {
			return err
		}
	}
	if len(volumes) < len(claims) {
		return errors.New(reasonNoVolume)
	}
	return nil
}
