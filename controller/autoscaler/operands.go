package autoscaler

import (
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/internal/operand"
)

// dependent is an object that an instance owns, with the function that puts it right.
type dependent struct {
	kind   string
	object client.Object
	shape  func()
}

// dependents lists what an instance owns, the ConfigMap before the pods that mount it.
func (s *system) dependents(instance *v1alpha1.Autoscaler) []dependent {
	named := func(part string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: instance.Namespace, Name: "autoscaler-" + instance.Name + "-" + part}
	}
	wanted := &corev1.ConfigMap{ObjectMeta: named("config"), Data: map[string]string{
		"safetyMarginPercent": strconv.Itoa(int(ptr.Deref(instance.Spec.SafetyMarginPercent, 15))),
	}}
	config := &corev1.ConfigMap{ObjectMeta: wanted.ObjectMeta}
	service := &corev1.Service{ObjectMeta: named("admission")}
	deployment := func(part, image string) dependent {
		d := &appsv1.Deployment{ObjectMeta: named(part)}
		workload := operand.Workload{Image: image, Replicas: ptr.Deref(instance.Spec.Replicas, 1), ConfigMaps: []*corev1.ConfigMap{wanted}}
		return dependent{"Deployment", d, func() { workload.Shape(d) }}
	}
	return []dependent{
		{"ConfigMap", config, func() { config.Data, config.BinaryData = wanted.Data, nil }},
		{"Service", service, func() {
			service.Spec.Type = corev1.ServiceTypeClusterIP
			service.Spec.Selector = map[string]string{operand.NameLabel: service.Name}
			service.Spec.Ports = []corev1.ServicePort{{Name: "https", Protocol: corev1.ProtocolTCP, Port: 443, TargetPort: intstr.FromInt32(8443)}}
		}},
		deployment("admission", s.settings.AdmissionImage),
		deployment("recommender", s.settings.RecommenderImage),
		deployment("updater", s.settings.UpdaterImage),
	}
}
