package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// OperatorHealth holds each sub-controller's conditions and their roll-up.
type OperatorHealth struct {
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// FailingSince gives, by sub-controller, the start of its present run of API errors.
	// +optional
	FailingSince map[string]metav1.MicroTime `json:"failingSince,omitempty"`
}

// OperatorStatus is the health of the operator. The controller keeps one, named "cluster".
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,path=operatorstatuses
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Available,type=string,JSONPath=`.status.conditions[?(@.type=="Available")].status`
// +kubebuilder:printcolumn:name=Degraded,type=string,JSONPath=`.status.conditions[?(@.type=="Degraded")].status`
// +kubebuilder:printcolumn:name=Message,type=string,JSONPath=`.status.conditions[?(@.type=="Degraded")].message`
type OperatorStatus struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Status OperatorHealth `json:"status,omitzero"`
}

// OperatorStatusList is a list of OperatorStatuses.
//
// +kubebuilder:object:root=true
type OperatorStatusList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []OperatorStatus `json:"items"`
}

func init() { register(&OperatorStatus{}, &OperatorStatusList{}) }
