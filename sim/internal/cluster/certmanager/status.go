package certmanager

import (
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

const (
	ready   = "Ready"
	issuing = "Issuing"
)

// status is that of a Certificate. An issuer's has only the conditions.
type status struct {
	Conditions  []metav1.Condition `json:"conditions,omitempty"`
	NotBefore   *metav1.Time       `json:"notBefore,omitempty"`
	NotAfter    *metav1.Time       `json:"notAfter,omitempty"`
	RenewalTime *metav1.Time       `json:"renewalTime,omitempty"`
	Revision    int64              `json:"revision,omitempty"`
}

// cause is the reason and the message of a condition.
type cause struct{ reason, message string }

func statusOf(object apiserver.Object) *status {
	fields, _ := object["status"].(map[string]any)
	s := &status{}
	if runtime.DefaultUnstructuredConverter.FromUnstructured(fields, s) != nil {
		return &status{} // the sync replaces it
	}
	return s
}

func (s *status) set(object apiserver.Object, condition string, holds bool, why cause) {
	value := metav1.ConditionFalse
	if holds {
		value = metav1.ConditionTrue
	}
	generation, _, _ := unstructured.NestedInt64(object, "metadata", "generation")
	meta.SetStatusCondition(&s.Conditions, metav1.Condition{
		Type: condition, Status: value, Reason: why.reason, Message: why.message, ObservedGeneration: generation,
	})
}

func (a *Actor) writeStatus(who id, object apiserver.Object, s *status) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(s)
	if err != nil || reflect.DeepEqual(fields, object["status"]) {
		return err
	}
	object = maps.Clone(object)
	object["status"] = fields
	return a.write("update", "cert-manager-"+who.resource.Resource, who, "status", object)
}
