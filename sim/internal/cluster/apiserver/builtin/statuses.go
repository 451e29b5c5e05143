package builtin

import (
	"reflect"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	netutils "k8s.io/utils/net"
	"k8s.io/utils/ptr"
)

// counts checks that no number among the fields of a status is negative.
func counts(f *fieldErrors, status any) {
	for member, value := range reflect.ValueOf(status).Fields() {
		if value = reflect.Indirect(value); value.CanInt() && value.Int() < 0 {
			name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
			f.invalid(statusPath.Child(name), value.Int(), validation.IsNegativeErrorMsg)
		}
	}
}

func validateCollisions(f *fieldErrors, count, old *int32) {
	f.invalidIf(old != nil && (count == nil || *count < *old), statusPath.Child("collisionCount"), ptr.Deref(count, 0), "cannot be decremented")
}

func validateDeploymentProgress(f *fieldErrors, d, old *appsv1.Deployment) {
	counts(f, d.Status)
	validateCollisions(f, d.Status.CollisionCount, old.Status.CollisionCount)
}

func validateDaemonSetProgress(f *fieldErrors, set, old *appsv1.DaemonSet) {
	counts(f, set.Status)
	validateCollisions(f, set.Status.CollisionCount, old.Status.CollisionCount)
}

func validateStatefulSetProgress(f *fieldErrors, set, old *appsv1.StatefulSet) {
	counts(f, set.Status)
	validateCollisions(f, set.Status.CollisionCount, old.Status.CollisionCount)
}

func validateReplicaSetProgress(f *fieldErrors, rs, _ *appsv1.ReplicaSet) {
	nonNegative(f, statusPath.Child("observedGeneration"), &rs.Status.ObservedGeneration)
	validateAtMostReplicas(f, "fullyLabeledReplicas", rs.Status.FullyLabeledReplicas, rs.Status.Replicas)
}

func validateReplicationControllerProgress(f *fieldErrors, rc, _ *corev1.ReplicationController) {
	nonNegative(f, statusPath.Child("observedGeneration"), &rc.Status.ObservedGeneration)
	validateAtMostReplicas(f, "fullyLabeledReplicas", rc.Status.FullyLabeledReplicas, rc.Status.Replicas)
	validateReplicaCounts(f, rc.Status.Replicas, rc.Status.ReadyReplicas, rc.Status.AvailableReplicas)
}

func validateAutoscalerProgress(f *fieldErrors, hpa, _ *autoscalingv2.HorizontalPodAutoscaler) {
	nonNegative(f, statusPath.Child("currentReplicas"), &hpa.Status.CurrentReplicas)
	nonNegative(f, statusPath.Child("desiredReplicas"), &hpa.Status.DesiredReplicas)
}

func validateBudgetProgress(f *fieldErrors, pdb, _ *policyv1.PodDisruptionBudget) {
	status := pdb.Status
	status.ObservedGeneration = 0 // a real server does not look at it
	counts(f, status)
	f.add(metavalidation.ValidateConditions(status.Conditions, statusPath.Child("conditions"))...)
}

func validateQuotaProgress(f *fieldErrors, quota, _ *corev1.ResourceQuota) {
	validateQuotaLines(f, statusPath.Child("hard"), quota.Status.Hard)
	validateQuotaLines(f, statusPath.Child("used"), quota.Status.Used)
}

func validateBalancerAddress(f *fieldErrors, p *field.Path, ip, hostname string) {
	if ip != "" {
		f.ip(p.Child("ip"), ip)
	}
	f.optional(p.Child("hostname"), &hostname, utilvalidation.IsDNS1123Subdomain)
	f.invalidIf(netutils.ParseIPSloppy(hostname) != nil, p.Child("hostname"), hostname, "must be a DNS name, not an IP address")
}

func validateIngressProgress(f *fieldErrors, ingress, _ *networkingv1.Ingress) {
	for i, point := range ingress.Status.LoadBalancer.Ingress {
		validateBalancerAddress(f, statusPath.Child("loadBalancer", "ingress").Index(i), point.IP, point.Hostname)
	}
}

func validateServiceProgress(f *fieldErrors, svc, _ *corev1.Service) {
	p, points := statusPath.Child("loadBalancer", "ingress"), svc.Status.LoadBalancer.Ingress
	f.forbidIf(svc.Spec.Type != corev1.ServiceTypeLoadBalancer && len(points) > 0, p, "may only be used when `spec.type` is 'LoadBalancer'")
	for i, point := range points {
		validateBalancerAddress(f, p.Index(i), point.IP, point.Hostname)
		f.forbidIf(point.IP == "" && point.IPMode != nil, p.Index(i).Child("ipMode"), "may not be specified when `ip` is not set")
		oneOfIfGiven(f, p.Index(i).Child("ipMode"), point.IPMode, corev1.LoadBalancerIPModeProxy, corev1.LoadBalancerIPModeVIP)
	}
}

func validateClaimProgress(f *fieldErrors, claim, _ *corev1.PersistentVolumeClaim) {
	status := &claim.Status
	key := func(p *field.Path, name corev1.ResourceName) {
		f.invalid(p, name, content.IsLabelKey(string(name))...)
		if !extendedResource(name) {
			oneOf(f, p, name, corev1.ResourceStorage)
		}
	}
	nonNegativeAmounts(f, statusPath.Child("capacity"), status.Capacity)
	nonNegativeAmounts(f, statusPath.Child("allocatedResources"), status.AllocatedResources)
	for _, name := range sortedKeys(status.AllocatedResources) {
		key(statusPath.Child("allocatedResources"), name)
	}
	for _, name := range sortedKeys(status.AllocatedResourceStatuses) {
		p := statusPath.Child("allocatedResourceStatuses")
		key(p, name)
		oneOf(f, p, status.AllocatedResourceStatuses[name], corev1.PersistentVolumeClaimControllerResizeInProgress, corev1.PersistentVolumeClaimControllerResizeInfeasible,
			corev1.PersistentVolumeClaimNodeResizeInProgress, corev1.PersistentVolumeClaimNodeResizeInfeasible, corev1.PersistentVolumeClaimNodeResizePending)
	}
}

func validateNodeProgress(f *fieldErrors, node, _ *corev1.Node) {
	validateNodeResources(f, &node.Status)
	seen := map[corev1.NodeAddress]bool{}
	for i, address := range node.Status.Addresses {
		unique(f, statusPath.Child("addresses").Index(i), seen, address)
	}
}

func validateNodeResources(f *fieldErrors, status *corev1.NodeStatus) {
	for _, name := range sortedKeys(status.Capacity) {
		validateAmount(f, statusPath.Child("capacity", string(name)), name, status.Capacity[name])
	}
	for _, name := range sortedKeys(status.Allocatable) {
		validateAmount(f, statusPath.Child("allocatable", string(name)), name, status.Allocatable[name])
	}
}

func validatePodProgress(f *fieldErrors, pod, old *corev1.Pod) {
	status := &pod.Status
	counts(f, *status)
	for i, c := range status.Conditions {
		nonNegative(f, statusPath.Child("conditions").Index(i).Child("observedGeneration"), &c.ObservedGeneration)
		f.given(statusPath.Child("conditions").Index(i).Child("Type"), new(string(c.Type)), content.IsLabelKey)
	}
	f.optional(statusPath.Child("nominatedNodeName"), &status.NominatedNodeName, utilvalidation.IsDNS1123Subdomain)
	f.immutable(statusPath.Child("qosClass"), status.QOSClass, old.Status.QOSClass)
	var own, hosts []string
	for _, address := range status.PodIPs {
		own = append(own, address.IP)
	}
	for _, address := range status.HostIPs {
		hosts = append(hosts, address.IP)
	}
	validateOnePerFamily(f, statusPath.Child("podIPs"), own)
	validateOnePerFamily(f, statusPath.Child("hostIPs"), hosts)
	f.invalidIf(len(hosts) > 0 && hosts[0] != status.HostIP, statusPath.Child("hostIPs").Index(0).Child("ip"), hosts, "must be equal to `hostIP`")
	for i, claim := range status.ResourceClaimStatuses {
		at := statusPath.Child("resourceClaimStatuses").Index(i)
		f.invalidIf(!hasDeviceClaim(&pod.Spec, claim.Name), at.Child("name"), claim.Name, "must match the name of an entry in `spec.resourceClaims`")
		f.given(at.Child("name"), claim.ResourceClaimName, utilvalidation.IsDNS1123Subdomain)
	}
}

func validateOnePerFamily(f *fieldErrors, p *field.Path, addresses []string) {
	for i, address := range addresses {
		f.ip(p.Index(i), address)
	}
	dual, _ := netutils.IsDualStackIPStrings(addresses) // one that is no address has been reported
	f.invalidIf(len(addresses) > 2 || len(addresses) == 2 && !dual, p, addresses, "may specify no more than one IP for each IP family")
}
