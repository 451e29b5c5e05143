package actors

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// The built-in kinds that the actors read or write.
var (
	accountKind     = builtinKind("ServiceAccount")
	autoscalerKind  = builtinKind("HorizontalPodAutoscaler")
	budgetKind      = builtinKind("PodDisruptionBudget")
	claimKind       = builtinKind("PersistentVolumeClaim")
	classKind       = builtinKind("StorageClass")
	apiServiceKind  = builtinKind("APIService")
	clusterRoleKind = builtinKind("ClusterRole")
	configMapKind   = builtinKind("ConfigMap")
	controllerKind  = builtinKind("ReplicationController")
	cronJobKind     = builtinKind("CronJob")
	daemonSetKind   = builtinKind("DaemonSet")
	definitionKind  = builtinKind("CustomResourceDefinition")
	deploymentKind  = builtinKind("Deployment")
	endpointsKind   = builtinKind("Endpoints")
	eventKind       = builtinKind("Event")
	jobKind         = builtinKind("Job")
	namespaceKind   = builtinKind("Namespace")
	nodeKind        = builtinKind("Node")
	podKind         = builtinKind("Pod")
	replicaSetKind  = builtinKind("ReplicaSet")
	revisionKind    = builtinKind("ControllerRevision")
	secretKind      = builtinKind("Secret")
	serviceKind     = builtinKind("Service")
	sliceKind       = builtinKind("EndpointSlice")
	statefulSetKind = builtinKind("StatefulSet")
	volumeKind      = builtinKind("PersistentVolume")
)

func builtinKind(name string) *catalog.Kind {
	for _, kind := range catalog.Builtin() {
		if kind.Kind == name {
			return kind
		}
	}
	panic("no built-in kind " + name)
}

// informers is what the actors share: the cluster, and indexed copies of the kinds
// that more than one of them follows. The copies are never behind the store.
type informers struct {
	cluster    Cluster
	byResource map[schema.GroupResource][]func(apiserver.Change)
	everything []func(apiserver.Change)
	// kinds is nil until it is needed, and again after a CRD has changed.
	kinds map[schema.GroupKind]*catalog.Kind
	// writing is the object of the actors' request in flight.
	writing objectID
	// byControlPlane says that the real control plane has made the change that is being observed.
	byControlPlane bool

	pods        *store[*corev1.Pod]
	nodes       *store[*corev1.Node]
	claims      *store[*corev1.PersistentVolumeClaim]
	replicaSets *store[*appsv1.ReplicaSet]
	jobs        *store[*batchv1.Job]
	// podsOnNode and podsOfClaim hold ended pods too.
	podsOnNode  index[string, name]
	podsOfClaim index[name, name]
	// scripted holds the pods whose state someone else has written, and which
	// the scheduler and the kubelet therefore leave as they are.
	scripted map[name]bool
	// hadNode is false for as long as pods go to the implicit node.
	hadNode bool
	// dumpedNodes holds the nodes that are known only from the DaemonSet pods which were applied on them.
	dumpedNodes map[string]bool

	// These are nil if their actors are off.
	kubelet   *kubeletController
	endpoints *endpointsController
	binder    *volumeController

	trust trust

	omissions  []*omission
	omissionOf map[schema.GroupResource]*omission
}

func newInformers(c Cluster) *informers {
	w := &informers{
		cluster: c, byResource: map[schema.GroupResource][]func(apiserver.Change){},
		podsOnNode: index[string, name]{}, podsOfClaim: index[name, name]{}, scripted: map[name]bool{}, dumpedNodes: map[string]bool{},
		omissionOf: map[schema.GroupResource]*omission{},
	}
	w.pods = newStore[corev1.Pod](w, podKind)
	w.nodes = newStore[corev1.Node](w, nodeKind)
	w.claims = newStore[corev1.PersistentVolumeClaim](w, claimKind)
	w.replicaSets = newStore[appsv1.ReplicaSet](w, replicaSetKind)
	w.jobs = newStore[batchv1.Job](w, jobKind)
	w.pods.watch(w.indexPod)
	w.nodes.watch(func(_, _ *corev1.Node) { w.hadNode = true })
	w.on(definitionKind, func(apiserver.Change) { w.kinds = nil })
	return w
}

func (w *informers) on(kind *catalog.Kind, observe func(apiserver.Change)) {
	w.byResource[kind.GroupResource()] = append(w.byResource[kind.GroupResource()], observe)
}

// kindOf returns the served kind that a reference names, or nil.
func (w *informers) kindOf(apiVersion, kind string) *catalog.Kind {
	if w.kinds == nil {
		w.kinds = map[schema.GroupKind]*catalog.Kind{}
		for _, k := range w.cluster.Kinds() {
			w.kinds[k.GroupKind()] = k
		}
	}
	return w.kinds[schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind()]
}

func (w *informers) indexPod(old, pod *corev1.Pod) {
	if old != nil {
		w.podsOnNode.remove(old.Spec.NodeName, nameOf(old))
		for _, claim := range claimsOf(old) {
			w.podsOfClaim.remove(claim, nameOf(old))
		}
	}
	if pod == nil {
		delete(w.scripted, nameOf(old))
		return
	}
	if old != nil && !w.byControlPlane && w.writing != idOf(podKind, nameOf(pod)) && (old.Status.Phase != pod.Status.Phase ||
		!same(podCondition(old, corev1.PodReady), podCondition(pod, corev1.PodReady)) || !same(old.Status.ContainerStatuses, pod.Status.ContainerStatuses)) {
		w.scripted[nameOf(pod)] = true
	}
	w.podsOnNode.add(pod.Spec.NodeName, nameOf(pod))
	for _, claim := range claimsOf(pod) {
		w.podsOfClaim.add(claim, nameOf(pod))
	}
}
