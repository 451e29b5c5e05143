package builtin

import (
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func defaultStatefulSet(set *appsv1.StatefulSet) {
	spec := &set.Spec
	fillPtr(&spec.Replicas, 1)
	fillPtr(&spec.RevisionHistoryLimit, 10)
	fill(&spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
	if spec.UpdateStrategy.Type == "" {
		spec.UpdateStrategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		fillPtr(&spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	}
	if rolling := spec.UpdateStrategy.RollingUpdate; rolling != nil && spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType {
		fillPtr(&rolling.Partition, 0)
	}
	fillPtr(&spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
	fill(&spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	fill(&spec.PersistentVolumeClaimRetentionPolicy.WhenScaled, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	defaultPodSpec(&spec.Template.Spec)
	for i := range spec.VolumeClaimTemplates {
		claim := &spec.VolumeClaimTemplates[i]
		claim.APIVersion, claim.Kind = "v1", "PersistentVolumeClaim"
		defaultClaim(claim)
	}
}

// prepareStatefulSet drops maxUnavailable, whose feature gate is off in the version that the server reports.
func prepareStatefulSet(set, _ *appsv1.StatefulSet, _ Cluster) error {
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		rolling.MaxUnavailable = nil
	}
	return nil
}

func validateStatefulSet(f *fieldErrors, set, old *appsv1.StatefulSet) {
	spec := &set.Spec
	f.invalidIf(spec.PodManagementPolicy != appsv1.OrderedReadyPodManagement && spec.PodManagementPolicy != appsv1.ParallelPodManagement,
		specPath.Child("podManagementPolicy"), spec.PodManagementPolicy, "must be 'OrderedReady' or 'Parallel'")
	strategy := specPath.Child("updateStrategy")
	switch rolling := spec.UpdateStrategy.RollingUpdate; spec.UpdateStrategy.Type {
	case appsv1.OnDeleteStatefulSetStrategyType:
		f.invalidIf(rolling != nil, strategy.Child("rollingUpdate"), rolling, "only allowed for updateStrategy 'RollingUpdate'")
	case appsv1.RollingUpdateStatefulSetStrategyType:
		if rolling != nil {
			nonNegative(f, strategy.Child("rollingUpdate", "partition"), rolling.Partition)
		}
	default:
		f.invalid(strategy, spec.UpdateStrategy, "must be 'RollingUpdate' or 'OnDelete'")
	}
	nonNegative(f, specPath.Child("replicas"), spec.Replicas)
	nonNegative(f, specPath.Child("minReadySeconds"), &spec.MinReadySeconds)
	if spec.Ordinals != nil {
		nonNegative(f, specPath.Child("ordinals.start"), &spec.Ordinals.Start)
	}
	if spec.ServiceName != "" && old == nil {
		f.label(specPath.Child("serviceName"), spec.ServiceName)
	}
	var claims []string
	for i, claim := range spec.VolumeClaimTemplates {
		claims = append(claims, claim.Name)
		if old == nil {
			f.claimSpec(specPath.Child("volumeClaimTemplates").Index(i).Child("spec"), &claim.Spec)
		}
	}
	f.workload("statefulset", spec.Selector, &spec.Template, claims)
	if old == nil {
		return
	}
	was := &old.Spec
	f.forbidIf(!same(spec.Selector, was.Selector) || !same(spec.VolumeClaimTemplates, was.VolumeClaimTemplates) ||
		spec.ServiceName != was.ServiceName || spec.PodManagementPolicy != was.PodManagementPolicy, specPath,
		"updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', "+
			"'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden")
}

func validateStatefulSetStatus(f *fieldErrors, set, _ *appsv1.StatefulSet) {
	s := set.Status
	f.atMostReplicas("readyReplicas", s.ReadyReplicas, s.Replicas)
	f.atMostReplicas("currentReplicas", s.CurrentReplicas, s.Replicas)
	f.atMostReplicas("updatedReplicas", s.UpdatedReplicas, s.Replicas)
	f.atMostReplicas("availableReplicas", s.AvailableReplicas, s.Replicas)
	f.invalidIf(s.AvailableReplicas > s.ReadyReplicas, statusPath.Child("availableReplicas"), s.AvailableReplicas, "cannot be greater than status.readyReplicas")
}

func validateControllerRevision(f *fieldErrors, r, old *appsv1.ControllerRevision) {
	f.require(r.Data.Raw != nil || r.Data.Object != nil, field.NewPath("data"), "data is mandatory")
	nonNegative(f, field.NewPath("revision"), &r.Revision)
	if old != nil {
		f.immutable(field.NewPath("data"), r.Data, old.Data)
	}
}
