package builtin

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func defaultDeviceClaim(claim *resourcev1.ResourceClaim) { defaultDeviceRequests(&claim.Spec) }

func defaultDeviceClaimTemplate(t *resourcev1.ResourceClaimTemplate) {
	defaultDeviceRequests(&t.Spec.Spec)
}

func defaultDeviceRequests(spec *resourcev1.ResourceClaimSpec) {
	one := func(mode *resourcev1.DeviceAllocationMode, count *int64, tolerations []resourcev1.DeviceToleration) {
		for i := range tolerations {
			fill(&tolerations[i].Operator, resourcev1.DeviceTolerationOpEqual)
		}
		if fill(mode, resourcev1.DeviceAllocationModeExactCount); *mode == resourcev1.DeviceAllocationModeExactCount {
			fill(count, 1)
		}
	}
	for _, request := range spec.Devices.Requests {
		if request.Exactly != nil {
			one(&request.Exactly.AllocationMode, &request.Exactly.Count, request.Exactly.Tolerations)
		}
		for i := range request.FirstAvailable {
			one(&request.FirstAvailable[i].AllocationMode, &request.FirstAvailable[i].Count, request.FirstAvailable[i].Tolerations)
		}
	}
}

func prepareDeviceClaim(claim, old *resourcev1.ResourceClaim, cluster Cluster) error {
	return admitAdminAccess(claim, old == nil, claim.Namespace, claim.Name, &claim.Spec, cluster)
}

func prepareDeviceClaimTemplate(t, old *resourcev1.ResourceClaimTemplate, cluster Cluster) error {
	return admitAdminAccess(t, old == nil, t.Namespace, t.Name, &t.Spec.Spec, cluster)
}

// admitAdminAccess keeps the use of others' devices to the namespaces that are labelled for it.
func admitAdminAccess(obj runtime.Object, created bool, namespace, name string, spec *resourcev1.ResourceClaimSpec, cluster Cluster) error {
	i := slices.IndexFunc(spec.Devices.Requests, func(r resourcev1.DeviceRequest) bool {
		return r.Exactly != nil && ptr.Deref(r.Exactly.AdminAccess, false)
	})
	if !created || i < 0 {
		return nil
	}
	if ns := lookUp[corev1.Namespace](cluster, "namespaces", "", namespace); ns != nil && ns.Labels[resourcev1.DRAAdminNamespaceLabelKey] == "true" {
		return nil
	}
	return apierrors.NewInvalid(obj.GetObjectKind().GroupVersionKind().GroupKind(), name, field.ErrorList{field.Forbidden(specPath.Child("devices", "requests").Index(i).Child("adminAccess"),
		"admin access to devices requires the `"+resourcev1.DRAAdminNamespaceLabelKey+": true` label on the containing namespace")})
}

func validateDeviceClaim(f *fieldErrors, claim, old *resourcev1.ResourceClaim) {
	validateDeviceRequests(f, specPath.Child("devices"), &claim.Spec.Devices)
	if old != nil {
		f.immutable(specPath, claim.Spec, old.Spec)
	}
}

func validateDeviceClaimTemplate(f *fieldErrors, t, old *resourcev1.ResourceClaimTemplate) {
	validateTemplateMetadata(f, specPath.Child("metadata"), t.Spec.ObjectMeta)
	validateDeviceRequests(f, specPath.Child("spec", "devices"), &t.Spec.Spec.Devices)
	if old != nil {
		f.immutable(specPath, t.Spec, old.Spec)
	}
}

func validateDeviceRequests(f *fieldErrors, p *field.Path, claim *resourcev1.DeviceClaim) {
	f.atMost(p.Child("requests"), len(claim.Requests), resourcev1.DeviceRequestsMaxSize)
	names := map[string]bool{}
	for i, request := range claim.Requests {
		at := p.Child("requests").Index(i)
		f.given(at.Child("name"), &request.Name, utilvalidation.IsDNS1123Label)
		unique(f, at.Child("name"), names, request.Name)
		f.exactlyOne(at, "exactly one of `exactly` or `firstAvailable` is required", request.Exactly != nil, len(request.FirstAvailable) > 0)
		if e := request.Exactly; e != nil {
			validateDeviceChoice(f, at.Child("exactly"), resourcev1.DeviceSubRequest{
				DeviceClassName: e.DeviceClassName, Selectors: e.Selectors, AllocationMode: e.AllocationMode, Count: e.Count, Tolerations: e.Tolerations,
			})
		}
		at = at.Child("firstAvailable")
		f.atMost(at, len(request.FirstAvailable), resourcev1.FirstAvailableDeviceRequestMaxSize)
		choices := map[string]bool{}
		for j, choice := range request.FirstAvailable {
			f.given(at.Index(j).Child("name"), &choice.Name, utilvalidation.IsDNS1123Label)
			unique(f, at.Index(j).Child("name"), choices, choice.Name)
			validateDeviceChoice(f, at.Index(j), choice)
		}
	}
	f.atMost(p.Child("constraints"), len(claim.Constraints), resourcev1.DeviceConstraintsMaxSize)
	for i, constraint := range claim.Constraints {
		at := p.Child("constraints").Index(i)
		validateRequestRefs(f, at.Child("requests"), claim, constraint.Requests)
		if name := (*string)(cmp.Or(constraint.MatchAttribute, constraint.DistinctAttribute)); f.require(name != nil, at.Child("matchAttribute")) {
			validateAttributeName(f, at.Child("matchAttribute"), *name)
			f.invalidIf(*name != "" && !strings.Contains(*name, "/"), at.Child("matchAttribute"), *name, "must include a domain")
		}
	}
	f.atMost(p.Child("config"), len(claim.Config), resourcev1.DeviceConfigMaxSize)
	for i, config := range claim.Config {
		validateRequestRefs(f, p.Child("config").Index(i).Child("requests"), claim, config.Requests)
		validateDeviceConfig(f, p.Child("config").Index(i), config.DeviceConfiguration)
	}
}

func validateDeviceChoice(f *fieldErrors, p *field.Path, choice resourcev1.DeviceSubRequest) {
	f.subdomain(p.Child("deviceClassName"), choice.DeviceClassName)
	validateDeviceSelectors(f, p.Child("selectors"), choice.Selectors)
	oneOf(f, p.Child("allocationMode"), choice.AllocationMode, resourcev1.DeviceAllocationModeAll, resourcev1.DeviceAllocationModeExactCount)
	f.invalidIf(choice.AllocationMode == resourcev1.DeviceAllocationModeAll && choice.Count != 0, p.Child("count"), choice.Count, "must not be specified when allocationMode is 'All'")
	if choice.AllocationMode == resourcev1.DeviceAllocationModeExactCount {
		positive(f, p.Child("count"), &choice.Count)
	}
	for i, t := range choice.Tolerations {
		at := p.Child("tolerations").Index(i)
		f.optional(at.Child("key"), &t.Key, content.IsLabelKey)
		f.given(at.Child("value"), &t.Value, content.IsLabelValue)
		f.invalidIf(t.Operator == resourcev1.DeviceTolerationOpExists && t.Value != "", at.Child("value"), t.Value, "must be empty for operator `Exists`")
		oneOf(f, at.Child("operator"), t.Operator, resourcev1.DeviceTolerationOpEqual, resourcev1.DeviceTolerationOpExists)
		oneOf(f, at.Child("effect"), cmp.Or(t.Effect, resourcev1.DeviceTaintEffectNoSchedule), resourcev1.DeviceTaintEffectNoExecute, resourcev1.DeviceTaintEffectNoSchedule)
	}
}

func validateRequestRefs(f *fieldErrors, p *field.Path, claim *resourcev1.DeviceClaim, refs []string) {
	seen := map[string]bool{}
	for i, ref := range refs {
		validateRequestRef(f, p.Index(i), claim, ref)
		unique(f, p.Index(i), seen, ref)
	}
}

func validateRequestRef(f *fieldErrors, p *field.Path, claim *resourcev1.DeviceClaim, ref string) {
	f.invalidIf(!slices.ContainsFunc(claim.Requests, func(r resourcev1.DeviceRequest) bool {
		return r.Name == ref || slices.ContainsFunc(r.FirstAvailable, func(choice resourcev1.DeviceSubRequest) bool { return r.Name+"/"+choice.Name == ref })
	}), p, ref, "must be the name of a request in the claim or the name of a request and a subrequest separated by '/'")
}

// allocated says that a claim has been given the device that a status is about.
func allocated(claim *resourcev1.ResourceClaim, d resourcev1.AllocatedDeviceStatus) bool {
	return claim.Status.Allocation != nil && slices.ContainsFunc(claim.Status.Allocation.Devices.Results, func(r resourcev1.DeviceRequestAllocationResult) bool {
		return r.Driver == d.Driver && r.Pool == d.Pool && r.Device == d.Device
	})
}

// prepareDeviceClaimStatus forgets the status of each device that is given back.
func prepareDeviceClaimStatus(claim, old *resourcev1.ResourceClaim) {
	claim.Status.Devices = slices.DeleteFunc(claim.Status.Devices, func(d resourcev1.AllocatedDeviceStatus) bool { return allocated(old, d) && !allocated(claim, d) })
}

func validateDeviceClaimStatus(f *fieldErrors, claim, old *resourcev1.ResourceClaim) {
	status, p := &claim.Status, statusPath.Child("reservedFor")
	f.atMost(p, len(status.ReservedFor), resourcev1.ResourceClaimReservedForMaxSize)
	f.forbidIf(len(status.ReservedFor) > 0 && status.Allocation == nil, p, "may not be specified when `allocated` is not set")
	uids := map[string]bool{}
	for i, consumer := range status.ReservedFor {
		f.require(consumer.Resource != "", p.Index(i).Child("resource"))
		f.require(consumer.Name != "", p.Index(i).Child("name"))
		f.require(consumer.UID != "", p.Index(i).Child("uid"))
		unique(f, p.Index(i).Child("uid"), uids, string(consumer.UID))
		f.forbidIf(claim.DeletionTimestamp != nil && !slices.Contains(old.Status.ReservedFor, consumer), p,
			"new entries may not be added while `deallocationRequested` or `deletionTimestamp` are set")
	}
	devices := map[string]bool{}
	for i, device := range status.Devices {
		at, id := statusPath.Child("devices").Index(i), device.Driver+"/"+device.Pool+"/"+device.Device
		f.invalidIf(!allocated(claim, device), at, id, "must be an allocated device in the claim")
		unique(f, at.Child("deviceID"), devices, id)
		validateDeviceStatus(f, at, device)
	}
	if status.Allocation != nil && old.Status.Allocation != nil {
		f.immutable(statusPath.Child("allocation"), status.Allocation, old.Status.Allocation)
	} else if status.Allocation != nil {
		validateAllocation(f, statusPath.Child("allocation"), status.Allocation, &claim.Spec.Devices)
	}
}

func validateDeviceStatus(f *fieldErrors, p *field.Path, device resourcev1.AllocatedDeviceStatus) {
	f.atMost(p.Child("conditions"), len(device.Conditions), resourcev1.AllocatedDeviceStatusMaxConditions)
	f.add(metavalidation.ValidateConditions(device.Conditions, p.Child("conditions"))...)
	if device.Data != nil && len(device.Data.Raw) > 0 {
		validateOpaque(f, p.Child("data"), *device.Data)
	}
	if network, at := device.NetworkData, p.Child("networkData"); network != nil {
		f.short(at.Child("interfaceName"), network.InterfaceName, resourcev1.NetworkDeviceDataInterfaceNameMaxLength)
		f.short(at.Child("hardwareAddress"), network.HardwareAddress, resourcev1.NetworkDeviceDataHardwareAddressMaxLength)
		f.atMost(at.Child("ips"), len(network.IPs), resourcev1.NetworkDeviceDataMaxIPs)
		seen := map[string]bool{}
		for i, ip := range network.IPs {
			f.add(utilvalidation.IsValidInterfaceAddress(at.Child("ips").Index(i), ip)...)
			unique(f, at.Child("ips").Index(i), seen, ip)
		}
	}
}

func validateAllocation(f *fieldErrors, p *field.Path, allocation *resourcev1.AllocationResult, claim *resourcev1.DeviceClaim) {
	validateNodeSelector(f, p.Child("nodeSelector"), allocation.NodeSelector)
	p = p.Child("devices")
	f.atMost(p.Child("results"), len(allocation.Devices.Results), resourcev1.AllocationResultsMaxSize)
	for i, result := range allocation.Devices.Results {
		at := p.Child("results").Index(i)
		validateRequestRef(f, at.Child("request"), claim, result.Request)
		validateDriverName(f, at.Child("driver"), result.Driver)
		validatePoolName(f, at.Child("pool"), result.Pool)
		f.given(at.Child("device"), &result.Device, utilvalidation.IsDNS1123Label)
	}
	for i, config := range allocation.Devices.Config {
		at := p.Child("config").Index(i)
		oneOf(f, at.Child("source"), config.Source, resourcev1.AllocationConfigSourceClaim, resourcev1.AllocationConfigSourceClass)
		validateRequestRefs(f, at.Child("requests"), claim, config.Requests)
		validateDeviceConfig(f, at, config.DeviceConfiguration)
	}
}
