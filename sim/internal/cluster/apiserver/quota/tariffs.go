package quota

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
)

// These follow the name of a class in a line of a quota.
const (
	storageOfClass = ".storageclass.storage.k8s.io/requests.storage"
	claimsOfClass  = ".storageclass.storage.k8s.io/persistentvolumeclaims"
	devicesOfClass = ".deviceclass.resource.k8s.io/devices"
)

var serviceTariff = tariff[*corev1.Service]{
	has:       func(line string) bool { return strings.HasPrefix(line, "services.") && !strings.Contains(line, "/") },
	recharged: func(subresource string, _, _ *corev1.Service) bool { return subresource == "" },
	cost: func(service *corev1.Service) corev1.ResourceList {
		spec, balancers, ports := &service.Spec, 0, 0
		if spec.Type == corev1.ServiceTypeLoadBalancer {
			balancers = 1
		}
		for _, port := range spec.Ports {
			if spec.Type == corev1.ServiceTypeNodePort || balancers > 0 && (port.NodePort != 0 || ptr.Deref(spec.AllocateLoadBalancerNodePorts, true)) {
				ports++
			}
		}
		return corev1.ResourceList{corev1.ResourceServicesLoadBalancers: number(balancers), corev1.ResourceServicesNodePorts: number(ports)}
	},
}

var volumeTariff = tariff[*corev1.PersistentVolumeClaim]{
	has: func(line string) bool {
		return line == string(corev1.ResourceRequestsStorage) || strings.HasSuffix(line, storageOfClass) || strings.HasSuffix(line, claimsOfClass)
	},
	recharged: func(string, *corev1.PersistentVolumeClaim, *corev1.PersistentVolumeClaim) bool { return true },
	cost: func(claim *corev1.PersistentVolumeClaim) corev1.ResourceList {
		size := quota.Max(claim.Spec.Resources.Requests, claim.Status.AllocatedResources)[corev1.ResourceStorage]
		size.RoundUp(0)
		cost := corev1.ResourceList{corev1.ResourceRequestsStorage: size}
		if class := corev1.ResourceName(volume.GetPersistentVolumeClaimClass(claim)); class != "" {
			cost[class+storageOfClass], cost[class+claimsOfClass] = size, number(1)
		}
		return cost
	},
	inScope: func(claim *corev1.PersistentVolumeClaim, scope corev1.ScopedResourceSelectorRequirement) bool {
		return scope.ScopeName == corev1.ResourceQuotaScopeVolumeAttributesClass && selectsClass(scope,
			ptr.Deref(claim.Spec.VolumeAttributesClassName, ""), ptr.Deref(claim.Status.CurrentVolumeAttributesClassName, ""),
			ptr.Deref(claim.Status.ModifyVolumeStatus, corev1.ModifyVolumeStatus{}).TargetVolumeAttributesClassName)
	},
}

var deviceTariff = tariff[*resourcev1.ResourceClaim]{
	has:       func(line string) bool { return strings.HasSuffix(line, devicesOfClass) },
	recharged: func(string, *resourcev1.ResourceClaim, *resourcev1.ResourceClaim) bool { return false }, // its spec cannot change
	cost: func(claim *resourcev1.ResourceClaim) (cost corev1.ResourceList) {
		for _, request := range claim.Spec.Devices.Requests {
			// Of several choices, each class is charged for its dearest.
			var worst corev1.ResourceList
			if exactly := request.Exactly; exactly != nil {
				worst = devices(exactly.DeviceClassName, exactly.AllocationMode, exactly.Count)
			}
			for _, choice := range request.FirstAvailable {
				worst = quota.Max(worst, devices(choice.DeviceClassName, choice.AllocationMode, choice.Count))
			}
			cost = quota.Add(cost, worst)
		}
		return cost
	},
}

func devices(class string, mode resourcev1.DeviceAllocationMode, count int64) corev1.ResourceList {
	if mode == resourcev1.DeviceAllocationModeAll {
		count = resourcev1.AllocationResultsMaxSize
	}
	return corev1.ResourceList{corev1.ResourceName(class + devicesOfClass): number(count)}
}
