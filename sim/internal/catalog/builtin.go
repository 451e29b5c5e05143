package catalog

import (
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	registrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
)

// Builtin returns the stable kinds that kube-apiserver serves, sorted by group,
// with a kind's preferred version first. ComponentStatus, which speaks of the
// server's own parts, is not among them.
func Builtin() []*Kind { return slices.Clone(builtins) }

// Scheme returns the Go types of the built-in kinds. It is apart from
// client-go's global one, which a user's code may add to, and must not be modified.
func Scheme() *runtime.Scheme { return builtinScheme() }

var builtinScheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(apiextensionsv1.AddToScheme(scheme))
	utilruntime.Must(registrationv1.AddToScheme(scheme))
	return scheme
})

type traits int

const (
	namespaced traits = 1 << iota
	hasStatus
	hasScale
	createOnly
)

func builtin(apiVersion, kind, resource string, t traits, shortNames ...string) *Kind {
	return &Kind{
		GroupVersionKind: schema.FromAPIVersionAndKind(apiVersion, kind),
		Resource:         resource,
		Singular:         strings.ToLower(kind),
		ShortNames:       shortNames,
		Namespaced:       t&namespaced != 0,
		Status:           t&hasStatus != 0,
		Scale:            t&hasScale != 0,
		CreateOnly:       t&createOnly != 0,
	}
}

var builtins = []*Kind{
	builtin("v1", "Binding", "bindings", namespaced|createOnly),
	builtin("v1", "ConfigMap", "configmaps", namespaced, "cm"),
	builtin("v1", "Endpoints", "endpoints", namespaced, "ep"),
	builtin("v1", "Event", "events", namespaced, "ev"),
	builtin("v1", "LimitRange", "limitranges", namespaced, "limits"),
	builtin("v1", "Namespace", "namespaces", hasStatus, "ns"),
	builtin("v1", "Node", "nodes", hasStatus, "no"),
	builtin("v1", "PersistentVolume", "persistentvolumes", hasStatus, "pv"),
	builtin("v1", "PersistentVolumeClaim", "persistentvolumeclaims", namespaced|hasStatus, "pvc"),
	builtin("v1", "Pod", "pods", namespaced|hasStatus, "po"),
	builtin("v1", "PodTemplate", "podtemplates", namespaced),
	builtin("v1", "ReplicationController", "replicationcontrollers", namespaced|hasStatus|hasScale, "rc"),
	builtin("v1", "ResourceQuota", "resourcequotas", namespaced|hasStatus, "quota"),
	builtin("v1", "Secret", "secrets", namespaced),
	builtin("v1", "Service", "services", namespaced|hasStatus, "svc"),
	builtin("v1", "ServiceAccount", "serviceaccounts", namespaced, "sa"),
	builtin("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations", 0),
	builtin("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "validatingadmissionpolicies", hasStatus),
	builtin("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", 0),
	builtin("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations", 0),
	builtin("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", hasStatus, "crd", "crds"),
	builtin("apiregistration.k8s.io/v1", "APIService", "apiservices", hasStatus),
	builtin("apps/v1", "ControllerRevision", "controllerrevisions", namespaced),
	builtin("apps/v1", "DaemonSet", "daemonsets", namespaced|hasStatus, "ds"),
	builtin("apps/v1", "Deployment", "deployments", namespaced|hasStatus|hasScale, "deploy"),
	builtin("apps/v1", "ReplicaSet", "replicasets", namespaced|hasStatus|hasScale, "rs"),
	builtin("apps/v1", "StatefulSet", "statefulsets", namespaced|hasStatus|hasScale, "sts"),
	builtin("authentication.k8s.io/v1", "SelfSubjectReview", "selfsubjectreviews", createOnly),
	builtin("authentication.k8s.io/v1", "TokenReview", "tokenreviews", createOnly),
	builtin("authorization.k8s.io/v1", "LocalSubjectAccessReview", "localsubjectaccessreviews", namespaced|createOnly),
	builtin("authorization.k8s.io/v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews", createOnly),
	builtin("authorization.k8s.io/v1", "SelfSubjectRulesReview", "selfsubjectrulesreviews", createOnly),
	builtin("authorization.k8s.io/v1", "SubjectAccessReview", "subjectaccessreviews", createOnly),
	builtin("autoscaling/v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers", namespaced|hasStatus, "hpa"),
	builtin("autoscaling/v1", "HorizontalPodAutoscaler", "horizontalpodautoscalers", namespaced|hasStatus, "hpa"),
	builtin("batch/v1", "CronJob", "cronjobs", namespaced|hasStatus, "cj"),
	builtin("batch/v1", "Job", "jobs", namespaced|hasStatus),
	builtin("certificates.k8s.io/v1", "CertificateSigningRequest", "certificatesigningrequests", hasStatus, "csr"),
	builtin("coordination.k8s.io/v1", "Lease", "leases", namespaced),
	builtin("discovery.k8s.io/v1", "EndpointSlice", "endpointslices", namespaced),
	builtin("events.k8s.io/v1", "Event", "events", namespaced, "ev"),
	builtin("flowcontrol.apiserver.k8s.io/v1", "FlowSchema", "flowschemas", hasStatus),
	builtin("flowcontrol.apiserver.k8s.io/v1", "PriorityLevelConfiguration", "prioritylevelconfigurations", hasStatus),
	builtin("networking.k8s.io/v1", "IPAddress", "ipaddresses", 0, "ip"),
	builtin("networking.k8s.io/v1", "Ingress", "ingresses", namespaced|hasStatus, "ing"),
	builtin("networking.k8s.io/v1", "IngressClass", "ingressclasses", 0),
	builtin("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies", namespaced, "netpol"),
	builtin("networking.k8s.io/v1", "ServiceCIDR", "servicecidrs", hasStatus),
	builtin("node.k8s.io/v1", "RuntimeClass", "runtimeclasses", 0),
	builtin("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", namespaced|hasStatus, "pdb"),
	builtin("rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles", 0),
	builtin("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "clusterrolebindings", 0),
	builtin("rbac.authorization.k8s.io/v1", "Role", "roles", namespaced),
	builtin("rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings", namespaced),
	builtin("resource.k8s.io/v1", "DeviceClass", "deviceclasses", 0),
	builtin("resource.k8s.io/v1", "ResourceClaim", "resourceclaims", namespaced|hasStatus),
	builtin("resource.k8s.io/v1", "ResourceClaimTemplate", "resourceclaimtemplates", namespaced),
	builtin("resource.k8s.io/v1", "ResourceSlice", "resourceslices", 0),
	builtin("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", 0, "pc"),
	builtin("storage.k8s.io/v1", "CSIDriver", "csidrivers", 0),
	builtin("storage.k8s.io/v1", "CSINode", "csinodes", 0),
	builtin("storage.k8s.io/v1", "CSIStorageCapacity", "csistoragecapacities", namespaced),
	builtin("storage.k8s.io/v1", "StorageClass", "storageclasses", 0, "sc"),
	builtin("storage.k8s.io/v1", "VolumeAttachment", "volumeattachments", hasStatus),
	builtin("storage.k8s.io/v1", "VolumeAttributesClass", "volumeattributesclasses", 0, "vac"),
}
