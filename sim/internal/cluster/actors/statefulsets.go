package actors

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// statefulSetController keeps each StatefulSet's numbered pods and their claims.
type statefulSetController struct {
	*actor
	queue   *queue[name]
	history *history
}

// members is one StatefulSet and its pods by ordinal. It wants those from first up to end.
type members struct {
	*appsv1.StatefulSet
	pods       map[int]*corev1.Pod
	first, end int
	// partition is the lowest ordinal that gets the revision latest; those below keep settled.
	partition       int
	latest, settled string
}

func startStatefulSets(a *actor) {
	s, all := &statefulSetController{actor: a}, newStore[appsv1.StatefulSet](a.informers, statefulSetKind)
	s.history = newHistory(a, all, func(set *appsv1.StatefulSet) *corev1.PodTemplateSpec { return &set.Spec.Template })
	s.queue = newQueue(a, present(all, s.sync))
	followOwners(s.queue, all, a.pods, func(set *appsv1.StatefulSet) *metav1.LabelSelector { return set.Spec.Selector })
	a.claims.watch(func(old, c *corev1.PersistentVolumeClaim) {
		if c != nil {
			return
		}
		for _, pod := range a.pods.named(a.podsOfClaim[nameOf(old)]) {
			if owner, controlled := controllerOf(pod, statefulSetKind); controlled {
				s.queue.add(owner)
			}
		}
	})
}

func (s *statefulSetController) sync(set *appsv1.StatefulSet) error {
	s.history.meet(set, func() string { return s.dumpedHash(set) })
	pods, err := claim(s.actor, statefulSetKind, set, set.Spec.Selector, s.pods)
	if err != nil || s.tooMany(set, *set.Spec.Replicas) {
		return err
	}
	m := members{StatefulSet: set, pods: map[int]*corev1.Pod{}, settled: set.Status.CurrentRevision}
	hash, err := s.history.record(set, &set.Spec.Template)
	if err != nil {
		return err
	}
	m.latest = set.Name + "-" + hash
	if m.settled == "" {
		m.settled = m.latest
	}
	if set.Spec.Ordinals != nil {
		m.first = int(set.Spec.Ordinals.Start)
	}
	m.end, m.partition = m.first+int(*set.Spec.Replicas), m.first
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		m.partition += int(*rolling.Partition)
	}
	for _, pod := range pods {
		if ordinal, err := strconv.Atoi(strings.TrimPrefix(pod.Name, set.Name+"-")); err == nil {
			m.pods[ordinal] = pod
		}
	}
	if set.DeletionTimestamp == nil {
		err = s.step(m)
	}
	return errors.Join(err, s.report(m), s.history.prune(set, *set.Spec.RevisionHistoryLimit, m.latest, m.settled))
}

// dumpedHash reads a new set's status or else its last pod, which an update reaches first.
func (s *statefulSetController) dumpedHash(set *appsv1.StatefulSet) string {
	revision := set.Status.UpdateRevision
	if pods := s.pods.controlledBy(set); revision == "" && len(pods) > 0 {
		last := slices.MaxFunc(pods, func(a, b *corev1.Pod) int { return cmp.Or(len(a.Name)-len(b.Name), cmp.Compare(a.Name, b.Name)) })
		revision = last.Labels[appsv1.StatefulSetRevisionLabel]
	}
	return strings.TrimPrefix(revision, set.Name+"-")
}

// step creates upwards, then deletes downwards, then updates downwards. Unless
// the set is Parallel, it stops at the first pod that it must wait for.
func (s *statefulSetController) step(m members) error {
	ordered := m.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	healthy := func(pod *corev1.Pod) bool {
		return pod != nil && active(pod) && available(s.queue, m, pod, m.Spec.MinReadySeconds)
	}
	var missing []int
	for ordinal := m.first; ordinal < m.end; ordinal++ {
		pod := m.pods[ordinal]
		err := s.ownClaims(m, ordinal)
		if pod == nil && !ordered {
			missing = append(missing, ordinal)
		} else if pod == nil && err == nil {
			err = s.createPod(m, ordinal)
		} else if pod != nil && ended(pod) {
			err = s.removePod(pod)
		} else if pod != nil && pod.Status.Phase == corev1.PodPending && err == nil {
			err = s.createClaims(m, ordinal)
		}
		if err != nil || ordered && !healthy(pod) {
			return err
		}
	}
	if err := s.queue.batch(nameOf(m), len(missing), func(i int) error { return s.createPod(m, missing[i]) }); err != nil {
		return err
	}
	surplus := filter(slices.Sorted(maps.Keys(m.pods)), func(ordinal int) bool { return ordinal < m.first || ordinal >= m.end })
	for _, ordinal := range surplus {
		if err := s.ownClaims(m, ordinal); err != nil {
			return err
		}
	}
	unhealthy := func(ordinal int) bool { return !healthy(m.pods[ordinal]) }
	if slices.Reverse(surplus); ordered && len(surplus) > 0 {
		// An unhealthy pod goes only if all below it are well.
		if unhealthy(surplus[0]) && slices.ContainsFunc(surplus[1:], unhealthy) {
			return nil
		}
		return s.removePod(m.pods[surplus[0]])
	}
	surplus = filter(surplus, func(ordinal int) bool { return m.pods[ordinal].DeletionTimestamp == nil })
	if err := s.queue.batch(nameOf(m), len(surplus), func(i int) error { return s.removePod(m.pods[surplus[i]]) }); err != nil {
		return err
	}
	if m.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType {
		return nil
	}
	for ordinal := m.end - 1; ordinal >= m.partition; ordinal-- {
		if pod := m.pods[ordinal]; pod != nil && pod.Labels[appsv1.StatefulSetRevisionLabel] != m.latest {
			return s.removePod(pod)
		} else if !healthy(pod) {
			break
		}
	}
	return nil
}

func (m members) claimName(template string, ordinal int) name {
	return name{m.Namespace, fmt.Sprintf("%s-%s-%d", template, m.Name, ordinal)}
}

func (s *statefulSetController) createPod(m members, ordinal int) error {
	template, revision := &m.Spec.Template, m.latest
	if ordinal < m.partition {
		if settled := s.revisionTemplate(name{m.Namespace, m.settled}); settled != nil {
			template, revision = settled, m.settled
		}
	}
	pod := newPod(statefulSetKind, m, template)
	pod.Name = fmt.Sprintf("%s-%d", m.Name, ordinal)
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, m.Spec.ServiceName
	pod.Labels[appsv1.StatefulSetPodNameLabel], pod.Labels[appsv1.PodIndexLabel] = pod.Name, strconv.Itoa(ordinal)
	pod.Labels[appsv1.StatefulSetRevisionLabel] = revision
	if err := s.createClaims(m, ordinal); err != nil {
		return err
	}
	for _, t := range m.Spec.VolumeClaimTemplates {
		source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: m.claimName(t.Name, ordinal).name}
		pod.Spec.Volumes = append(slices.DeleteFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == t.Name }),
			corev1.Volume{Name: t.Name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}})
	}
	return s.create(podKind, pod)
}

// createClaims makes those of a pod's claims that are missing.
func (s *statefulSetController) createClaims(m members, ordinal int) error {
	for _, t := range m.Spec.VolumeClaimTemplates {
		n := m.claimName(t.Name, ordinal)
		if existing := s.claims.objects[n]; existing != nil && (existing.DeletionTimestamp != nil || m.pods[ordinal] == nil && goesWithAPod(existing)) {
			return fmt.Errorf("the claim %s is being deleted", n)
		} else if existing == nil {
			meta := metav1.ObjectMeta{Namespace: n.namespace, Name: n.name, Labels: merged(t.Labels, m.Spec.Selector.MatchLabels), Annotations: t.Annotations}
			if err := s.create(claimKind, &corev1.PersistentVolumeClaim{ObjectMeta: meta, Spec: t.Spec}); err != nil {
				return err
			}
		}
	}
	return s.ownClaims(m, ordinal)
}

func goesWithAPod(c *corev1.PersistentVolumeClaim) bool {
	_, does := controllerOf(c, podKind)
	return does
}

// ownClaims gives a pod's claims the owner with which they are to be deleted: the set, a pod that it has no place for, or none.
func (s *statefulSetController) ownClaims(m members, ordinal int) error {
	const deleted = appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	var want []metav1.OwnerReference
	if policy := m.Spec.PersistentVolumeClaimRetentionPolicy; policy.WhenScaled == deleted && (ordinal < m.first || ordinal >= m.end) {
		want = controlledBy(podKind, m.pods[ordinal])
	} else if policy.WhenDeleted == deleted {
		want = controlledBy(statefulSetKind, m)
	}
	var errs []error
	for _, t := range m.Spec.VolumeClaimTemplates {
		c := s.claims.objects[m.claimName(t.Name, ordinal)]
		if c == nil {
			continue
		}
		others := ownersWithout(c, m.UID)
		if pod := m.pods[ordinal]; pod != nil {
			others = filter(others, func(ref metav1.OwnerReference) bool { return ref.UID != pod.UID })
		}
		foreign := slices.ContainsFunc(others, func(ref metav1.OwnerReference) bool { return ref.Controller != nil && *ref.Controller })
		if owners := slices.Concat(others, want); !foreign && !same(owners, c.OwnerReferences) {
			errs = append(errs, s.setMetadata(claimKind, c, "ownerReferences", owners))
		}
	}
	return errors.Join(errs...)
}

func (s *statefulSetController) report(m members) error {
	pods := s.pods.controlledBy(m)
	at := func(revision string) int32 {
		return int32(count(pods, func(pod *corev1.Pod) bool {
			return pod.DeletionTimestamp == nil && pod.Labels[appsv1.StatefulSetRevisionLabel] == revision
		}))
	}
	next := m.DeepCopy()
	next.Status = appsv1.StatefulSetStatus{
		ObservedGeneration: m.Generation, CollisionCount: new(int32(0)), Conditions: m.Status.Conditions,
		Replicas: int32(len(pods)), ReadyReplicas: int32(count(pods, ready)),
		AvailableReplicas: int32(count(pods, func(pod *corev1.Pod) bool { return available(s.queue, m, pod, m.Spec.MinReadySeconds) })),
		CurrentRevision:   m.settled, CurrentReplicas: at(m.settled), UpdateRevision: m.latest, UpdatedReplicas: at(m.latest),
	}
	if status, n := &next.Status, *m.Spec.Replicas; m.Spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType &&
		status.Replicas == n && status.UpdatedReplicas == n && status.ReadyReplicas == n {
		status.CurrentRevision, status.CurrentReplicas = m.latest, n
	}
	if same(next.Status, m.Status) {
		return nil
	}
	return s.update(statefulSetKind, next, "status")
}
