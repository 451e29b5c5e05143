package builtin

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	registrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
)

// For returns the rules of a built-in kind. One that is not modelled has only
// its metadata checked.
func For(gk schema.GroupKind) Rules {
	r, modelled := kinds[gk.String()]
	if !modelled {
		r = with(0)
	}
	if r.Name == nil {
		r.Name = validation.NameIsDNSSubdomain
	}
	if own := r.Default; own != nil {
		r.Default = func(obj runtime.Object) {
			dropNewerFields(obj)
			own(obj)
		}
	}
	if own := r.Validate; !slices.Contains(laxFinalizers, gk.String()) {
		r.Validate = func(obj, old runtime.Object) field.ErrorList {
			errs := checkFinalizers(obj.(metav1.Object))
			if own != nil {
				errs = append(errs, own(obj, old)...)
			}
			return errs
		}
	}
	return r
}

var kinds = map[string]Rules{
	"ConfigMap":             with(0, validated(validateConfigMap)),
	"Endpoints":             with(createOnUpdate, defaulted(defaultEndpoints), validated(validateEndpoints)),
	"Event":                 with(createOnUpdate, named(pathSegment), validated(validateCoreEvent), selectable(coreEventFields)),
	"LimitRange":            with(createOnUpdate, defaulted(defaultLimitRange), prepared(prepareLimitRange), validated(validateLimitRange)),
	"Namespace":             with(returnDeleted|noDeleteCollection, named(validation.ValidateNamespaceName), defaulted(defaultNamespace), prepared(prepareNamespace), statusValidated(validateNamespaceStatus), selectable(namespaceFields), validated(validateNamespace)),
	"Node":                  with(0, defaulted(defaultNode), prepared(prepareNode), validated(validateNode), selectable(nodeFields), progressValidated(validateNodeProgress)),
	"PersistentVolume":      with(returnDeleted, defaulted(defaultVolume), prepared(prepareVolume), statusPrepared(prepareVolumeStatus), validated(validateVolume)),
	"PersistentVolumeClaim": with(returnDeleted, defaulted(defaultClaim), prepared(prepareClaim), validated(validateClaim), progressValidated(validateClaimProgress)),
	"Pod":                   with(returnDeleted|generation, defaulted(defaultPod), prepared(preparePod), statusPrepared(preparePodStatus), validated(validatePod), selectable(podFields), graceful(podGrace), progressValidated(validatePodProgress)),
	"PodTemplate":           with(returnDeleted|generation, defaulted(defaultPodTemplate), validated(validatePodTemplate)),
	"ReplicationController": with(generation, defaulted(defaultReplicationController), selectable(replicaFields), validated(validateReplicationController), progressValidated(validateReplicationControllerProgress)),
	"ResourceQuota":         with(returnDeleted, validated(validateQuota), progressValidated(validateQuotaProgress), defaulted(defaultQuota)),
	"Secret":                with(0, defaulted(defaultSecret), validated(validateSecret), selectable(secretFields)),
	"Service":               with(createOnUpdate|returnDeleted, named(validation.NameIsDNS1035Label), defaulted(defaultService), prepared(prepareService), validated(validateService), selectable(serviceFields), progressValidated(validateServiceProgress)),
	"ServiceAccount":        with(returnDeleted, prepared(prepareServiceAccount)),

	"ControllerRevision.apps": with(0, validated(validateControllerRevision)),
	"DaemonSet.apps":          with(generation, defaulted(defaultDaemonSet), prepared(prepareDaemonSet), validated(validateDaemonSet), progressValidated(validateDaemonSetProgress)),
	"Deployment.apps":         with(0, generated(deploymentChanged), defaulted(defaultDeployment), validated(validateDeployment), statusValidated(validateDeploymentStatus), progressValidated(validateDeploymentProgress)),
	"ReplicaSet.apps":         with(generation, defaulted(defaultReplicaSet), validated(validateReplicaSet), statusValidated(validateReplicaSetStatus), selectable(replicaFields), progressValidated(validateReplicaSetProgress)),
	"StatefulSet.apps":        with(generation, named(validation.NameIsDNSLabel), defaulted(defaultStatefulSet), prepared(prepareStatefulSet), validated(validateStatefulSet), statusValidated(validateStatefulSetStatus), progressValidated(validateStatefulSetProgress)),
	"CronJob.batch":           with(generation, defaulted(defaultCronJob), validated(validateCronJob)),
	"Job.batch":               with(generation, defaulted(defaultJob), prepared(prepareJob), validated(validateJob), statusValidated(validateJobStatus), selectable(jobFields), progressValidated(validateJobProgress)),

	"HorizontalPodAutoscaler.autoscaling": with(0, defaulted(defaultAutoscaler), defaulted(defaultAutoscalerV1), validated(validateAutoscaler), validated(validateAutoscalerV1), progressValidated(validateAutoscalerProgress), prepared(prepareAutoscaler)),
	"PodDisruptionBudget.policy":          with(conditionalUpdate|generation, named(pathSegment), validated(validateBudget), progressValidated(validateBudgetProgress)),
	"Lease.coordination.k8s.io":           with(conditionalUpdate|createOnUpdate, validated(validateLease), defaulted(noDefaults)),
	"Event.events.k8s.io":                 with(createOnUpdate, validated(validateEvent), selectable(eventFields)),
	"EndpointSlice.discovery.k8s.io":      with(0, generated(endpointSliceChanged), defaulted(defaultEndpointSlice), validated(validateEndpointSlice)),
	"Ingress.networking.k8s.io":           with(generation, prepared(prepareIngress), validated(validateIngress), progressValidated(validateIngressProgress)),
	"IngressClass.networking.k8s.io":      with(generation, defaulted(defaultIngressClass), validated(validateIngressClass)),
	"NetworkPolicy.networking.k8s.io":     with(generation, defaulted(defaultNetworkPolicy), validated(validateNetworkPolicy)),
	"PriorityClass.scheduling.k8s.io":     with(0, generated(priorityClassChanged), defaulted(defaultPriorityClass), validated(validatePriorityClass)),
	"RuntimeClass.node.k8s.io":            with(conditionalUpdate|createOnUpdate, validated(validateRuntimeClass)),

	"ClusterRole.rbac.authorization.k8s.io":        with(createOnUpdate, named(pathSegment), validated(validateClusterRole)),
	"ClusterRoleBinding.rbac.authorization.k8s.io": with(createOnUpdate, named(pathSegment), defaulted(defaultClusterRoleBinding), validated(validateClusterRoleBinding)),
	"Role.rbac.authorization.k8s.io":               with(createOnUpdate, named(pathSegment), validated(validateRole)),
	"RoleBinding.rbac.authorization.k8s.io":        with(createOnUpdate, named(pathSegment), defaulted(defaultRoleBinding), validated(validateRoleBinding)),

	"MutatingWebhookConfiguration.admissionregistration.k8s.io":     with(conditionalUpdate|generation, defaulted(defaultMutatingWebhooks), validated(validateMutatingWebhooks)),
	"ValidatingWebhookConfiguration.admissionregistration.k8s.io":   with(conditionalUpdate|generation, defaulted(defaultValidatingWebhooks), validated(validateValidatingWebhooks)),
	"ValidatingAdmissionPolicy.admissionregistration.k8s.io":        with(conditionalUpdate|generation, defaulted(defaultPolicy), validated(validatePolicy)),
	"ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io": with(conditionalUpdate|generation, defaulted(defaultPolicyBinding), validated(validatePolicyBinding)),

	"CSIDriver.storage.k8s.io":          with(conditionalUpdate|returnDeleted, defaulted(defaultCSIDriver), validated(validateCSIDriver), prepared(prepareCSIDriver)),
	"CSIStorageCapacity.storage.k8s.io": with(conditionalUpdate, validated(validateStorageCapacity)),
	"StorageClass.storage.k8s.io":       with(returnDeleted, defaulted(defaultStorageClass), validated(validateStorageClass)),
	"VolumeAttachment.storage.k8s.io":   with(conditionalUpdate|returnDeleted, validated(validateAttachment), defaulted(noDefaults)),

	"APIService.apiregistration.k8s.io":                       with(conditionalUpdate, named(pathSegment), defaulted(registrationv1.SetObjectDefaults_APIService), prepared(prepareAPIService), validated(validateAPIService), statusValidated(validateAPIServiceStatus)),
	"CertificateSigningRequest.certificates.k8s.io":           with(0, named(pathSegment), selectable(signingRequestFields), prepared(prepareSigningRequest), validated(validateSigningRequest)),
	"FlowSchema.flowcontrol.apiserver.k8s.io":                 with(generation, defaulted(defaultFlowSchema), validated(validateFlowSchema)),
	"PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io": with(generation, defaulted(defaultPriorityLevel), validated(validatePriorityLevel)),

	"CSINode.storage.k8s.io":                with(conditionalUpdate|returnDeleted, defaulted(noDefaults), validated(validateCSINode)),
	"VolumeAttributesClass.storage.k8s.io":  with(returnDeleted, prepared(prepareAttributesClass), validated(validateAttributesClass)),
	"IPAddress.networking.k8s.io":           with(0, named(addressName), validated(validateIPAddress)),
	"ServiceCIDR.networking.k8s.io":         with(0, validated(validateServiceCIDR)),
	"DeviceClass.resource.k8s.io":           with(returnDeleted|generation, defaulted(noDefaults), validated(validateDeviceClass)),
	"ResourceClaim.resource.k8s.io":         with(returnDeleted, defaulted(defaultDeviceClaim), prepared(prepareDeviceClaim), validated(validateDeviceClaim), statusPrepared(prepareDeviceClaimStatus), statusValidated(validateDeviceClaimStatus)),
	"ResourceClaimTemplate.resource.k8s.io": with(returnDeleted, defaulted(defaultDeviceClaimTemplate), prepared(prepareDeviceClaimTemplate), validated(validateDeviceClaimTemplate)),
	"ResourceSlice.resource.k8s.io":         with(returnDeleted|generation, defaulted(noDefaults), validated(validateResourceSlice), selectable(resourceSliceFields)),
}

// laxFinalizers are the kinds that, like custom ones, take a finalizer with no domain.
var laxFinalizers = []string{
	"Event", "Lease.coordination.k8s.io", "PodDisruptionBudget.policy", "RuntimeClass.node.k8s.io",
	"CustomResourceDefinition.apiextensions.k8s.io", "APIService.apiregistration.k8s.io",
	"MutatingWebhookConfiguration.admissionregistration.k8s.io", "ValidatingWebhookConfiguration.admissionregistration.k8s.io",
	"ValidatingAdmissionPolicy.admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io",
}

// noDefaults is for a kind that only needs its newer fields dropped, which goes with defaulting.
func noDefaults(runtime.Object) {}

func checkFinalizers(obj metav1.Object) field.ErrorList {
	standard := []string{string(corev1.FinalizerKubernetes), metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents}
	var f fieldErrors
	for i, name := range obj.GetFinalizers() {
		f.invalidIf(!strings.Contains(name, "/") && !slices.Contains(standard, name),
			field.NewPath("metadata", "finalizers").Index(i), name, "name is neither a standard finalizer name nor is it fully qualified")
	}
	return f.ErrorList
}

func pathSegment(name string, prefix bool) []string {
	if prefix {
		return content.IsPathSegmentPrefix(name)
	}
	return content.IsPathSegmentName(name)
}

// contentChanged says whether anything differs outside metadata and status.
func contentChanged(obj, old runtime.Object) bool {
	now, before := reflect.ValueOf(obj).Elem(), reflect.ValueOf(old).Elem()
	for i := range now.NumField() {
		name := now.Type().Field(i).Name
		if name != "TypeMeta" && name != "ObjectMeta" && name != "Status" && !same(now.Field(i).Interface(), before.Field(i).Interface()) {
			return true
		}
	}
	return false
}

func same[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }

// sortedKeys keeps the order of errors the same on every run.
func sortedKeys[K ~string, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// selectableField is a key that field selectors may ask for.
type selectableField struct {
	key string
	// path is where the value stands, if not at key; fallback is tried if that is empty.
	path, fallback string
	// unset is the value of an absent field.
	unset string
}

var (
	podFields = []selectableField{
		{key: "spec.nodeName"}, {key: "spec.restartPolicy"}, {key: "spec.schedulerName"}, {key: "spec.serviceAccountName"},
		{key: "spec.hostNetwork", unset: "false"}, {key: "status.phase"}, {key: "status.podIP"}, {key: "status.nominatedNodeName"},
	}
	coreEventFields = append(referenceFields("involvedObject"),
		selectableField{key: "reason"}, selectableField{key: "type"}, selectableField{key: "reportingComponent"},
		selectableField{key: "source", path: "source.component", fallback: "reportingComponent"})
	eventFields = append(referenceFields("regarding"),
		selectableField{key: "reason"}, selectableField{key: "type"}, selectableField{key: "reportingController"})
	namespaceFields      = []selectableField{{key: "status.phase"}}
	nodeFields           = []selectableField{{key: "spec.unschedulable", unset: "false"}}
	secretFields         = []selectableField{{key: "type"}}
	serviceFields        = []selectableField{{key: "spec.clusterIP"}, {key: "spec.type"}}
	replicaFields        = []selectableField{{key: "status.replicas", unset: "0"}}
	jobFields            = []selectableField{{key: "status.successful", path: "status.succeeded", unset: "0"}}
	signingRequestFields = []selectableField{{key: "spec.signerName"}}
)

func referenceFields(under string) []selectableField {
	var all []selectableField
	for _, name := range []string{"kind", "namespace", "name", "uid", "apiVersion", "resourceVersion", "fieldPath"} {
		all = append(all, selectableField{key: under + "." + name})
	}
	return all
}

func selectable(all []selectableField) part {
	return func(r *Rules) {
		r.Fields = func(obj map[string]any) fields.Set {
			set := make(fields.Set, len(all))
			for _, f := range all {
				set[f.key] = cmp.Or(textAt(obj, cmp.Or(f.path, f.key)), textAt(obj, f.fallback), f.unset)
			}
			return set
		}
	}
}

func textAt(obj map[string]any, path string) string {
	value, _, _ := unstructured.NestedFieldNoCopy(obj, strings.Split(path, ".")...)
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}
