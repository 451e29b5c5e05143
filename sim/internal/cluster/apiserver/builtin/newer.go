package builtin

import (
	"reflect"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// newerFields are in the Go types, and not in the version of Kubernetes that the
// server reports. A real one does not know them, and so does not store them.
var newerFields = map[reflect.Type][]string{
	reflect.TypeFor[corev1.ConfigMapVolumeSource]():                   {"DefaultUser"},
	reflect.TypeFor[corev1.DownwardAPIVolumeFile]():                   {"User"},
	reflect.TypeFor[corev1.DownwardAPIVolumeSource]():                 {"DefaultUser"},
	reflect.TypeFor[corev1.EmptyDirVolumeSource]():                    {"Mode"},
	reflect.TypeFor[corev1.GRPCAction]():                              {"Mode"},
	reflect.TypeFor[corev1.HTTPGetAction]():                           {"Protocol"},
	reflect.TypeFor[corev1.KeyToPath]():                               {"User"},
	reflect.TypeFor[corev1.NodeSpec]():                                {"ConfigSource", "PodPreemptionPolicy"},
	reflect.TypeFor[corev1.NodeStatus]():                              {"Config", "DeclaredFeatures"},
	reflect.TypeFor[corev1.NodeSystemInfo]():                          {"RunningInUserNamespace"},
	reflect.TypeFor[corev1.PersistentVolumeClaimStatus]():             {"HealthStatus"},
	reflect.TypeFor[corev1.PodSpec]():                                 {"EvictionResponders", "HostnameOverride", "SchedulingGroup"},
	reflect.TypeFor[corev1.PodStatus]():                               {"AllocatedResources", "ExtendedResourceClaimStatus", "NodeAllocatableResourceClaimStatuses", "Resources", "VolumeHealth"},
	reflect.TypeFor[corev1.ProjectedVolumeSource]():                   {"DefaultUser"},
	reflect.TypeFor[corev1.SecretVolumeSource]():                      {"DefaultUser"},
	reflect.TypeFor[corev1.ServiceAccountTokenProjection]():           {"User"},
	reflect.TypeFor[corev1.VolumeMount]():                             {"BindMountOptions"},
	reflect.TypeFor[corev1.VolumeMountStatus]():                       {"VolumeStatus"},
	reflect.TypeFor[autoscalingv2.HorizontalPodAutoscalerCondition](): {"ObservedGeneration"},
	reflect.TypeFor[batchv1.JobSpec]():                                {"Scheduling"},
	reflect.TypeFor[storagev1.CSIDriverSpec]():                        {"NodeAllocatableUpdatePeriodSeconds", "PreventPodSchedulingIfMissing", "ServiceAccountTokenInSecrets"},
	reflect.TypeFor[storagev1.CSINode]():                              {"Status"},

	// Most of these it knows, and drops because their feature gates are off.
	reflect.TypeFor[appsv1.DeploymentStatus]():          {"TerminatingReplicas"},
	reflect.TypeFor[appsv1.ReplicaSetStatus]():          {"TerminatingReplicas"},
	reflect.TypeFor[autoscalingv2.HPAScalingRules]():    {"Tolerance"},
	reflect.TypeFor[coordinationv1.LeaseSpec]():         {"PreferredHolder", "Strategy"},
	reflect.TypeFor[corev1.Container]():                 {"RestartPolicyRules"},
	reflect.TypeFor[corev1.ContainerStatus]():           {"AllocatedResourcesStatus"},
	reflect.TypeFor[corev1.EnvVarSource]():              {"FileKeyRef"},
	reflect.TypeFor[corev1.Lifecycle]():                 {"StopSignal"},
	reflect.TypeFor[corev1.VolumeProjection]():          {"ClusterTrustBundle", "PodCertificate"},
	reflect.TypeFor[discoveryv1.Endpoint]():             {"DeprecatedTopology"},
	reflect.TypeFor[storagev1.VolumeError]():            {"ErrorCode"},
	reflect.TypeFor[resourcev1.AllocatedDeviceStatus](): {"ShareID"},
	reflect.TypeFor[resourcev1.AllocationResult]():      {"AllocationTimestamp"},
	reflect.TypeFor[resourcev1.Device](): {
		"AllNodes", "AllowMultipleAllocations", "BindingConditions", "BindingFailureConditions", "BindsToNode", "ConsumesCounters", "NodeAllocatableResources", "NodeName", "NodeSelector", "Taints",
	},
	reflect.TypeFor[resourcev1.DeviceAttribute]():               {"BoolValues", "IntValues", "StringValues", "VersionValues"},
	reflect.TypeFor[resourcev1.DeviceCapacity]():                {"RequestPolicy"},
	reflect.TypeFor[resourcev1.DeviceClassSpec]():               {"ExtendedResourceName"},
	reflect.TypeFor[resourcev1.DeviceRequestAllocationResult](): {"BindingConditions", "BindingFailureConditions", "ConsumedCapacity", "ShareID", "SkipNodeOperations"},
	reflect.TypeFor[resourcev1.DeviceSubRequest]():              {"Capacity", "DerivedAttributes"},
	reflect.TypeFor[resourcev1.ExactDeviceRequest]():            {"Capacity", "DerivedAttributes"},
	reflect.TypeFor[resourcev1.ResourceSliceSpec]():             {"PartitionTypeAttribute", "PerDeviceNodeSelection", "SharedCounters", "SkipNodeOperations"},
}

// erasers holds the result of eraserOf for each kind's type.
var erasers sync.Map

func dropNewerFields(obj runtime.Object) {
	value := reflect.ValueOf(obj)
	known, ok := erasers.Load(value.Type())
	if !ok {
		known = eraserOf(value.Type())
		erasers.Store(value.Type(), known)
	}
	if erase := known.(func(reflect.Value)); erase != nil {
		erase(value)
	}
}

// eraserOf returns a function that visits only the paths to newer fields, or nil if a type has none.
func eraserOf(t reflect.Type) func(reflect.Value) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		erase := eraserOf(t.Elem())
		if erase == nil {
			return nil
		}
		return func(v reflect.Value) {
			if v.Kind() == reflect.Slice {
				for i := range v.Len() {
					erase(v.Index(i))
				}
			} else if !v.IsNil() {
				erase(v.Elem())
			}
		}
	case reflect.Map:
		return mapEraser(t)
	case reflect.Struct:
		return structEraser(t)
	default:
		return nil
	}
}

func mapEraser(t reflect.Type) func(reflect.Value) {
	erase := eraserOf(t.Elem())
	if erase == nil {
		return nil
	}
	return func(v reflect.Value) {
		for key, item := range v.Seq2() {
			erased := reflect.New(t.Elem()).Elem()
			erased.Set(item)
			erase(erased)
			v.SetMapIndex(key, erased)
		}
	}
}

func structEraser(t reflect.Type) func(reflect.Value) {
	var steps []func(reflect.Value)
	for i := range t.NumField() {
		erase := reflect.Value.SetZero
		if member := t.Field(i); !member.IsExported() {
			continue
		} else if !slices.Contains(newerFields[t], member.Name) {
			erase = eraserOf(member.Type)
		}
		if erase != nil {
			steps = append(steps, func(v reflect.Value) { erase(v.Field(i)) })
		}
	}
	if steps == nil {
		return nil
	}
	return func(v reflect.Value) {
		for _, step := range steps {
			step(v)
		}
	}
}
