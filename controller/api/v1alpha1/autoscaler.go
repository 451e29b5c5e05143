package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AutoscalerSpec configures the operands.
type AutoscalerSpec struct {
	// Replicas is the size of each of the three Deployments.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=0
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`
	// SafetyMarginPercent is added to each recommendation.
	// +kubebuilder:default=15
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	// +optional
	SafetyMarginPercent *int32 `json:"safetyMarginPercent,omitempty"`
}

// AutoscalerStatus says whether the operands are installed.
type AutoscalerStatus struct {
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Autoscaler is one installation of the autoscaler's operands.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z][-a-z0-9]{0,39}$')",message="the name starts a Service's name: at most 40 lowercase letters, digits and hyphens, a letter first"
// +kubebuilder:printcolumn:name=Installed,type=string,JSONPath=`.status.conditions[?(@.type=="Installed")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Autoscaler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	// +optional
	Spec AutoscalerSpec `json:"spec,omitzero"`
	// +optional
	Status AutoscalerStatus `json:"status,omitzero"`
}

// AutoscalerList is a list of Autoscalers.
//
// +kubebuilder:object:root=true
type AutoscalerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Autoscaler `json:"items"`
}

func init() { register(&Autoscaler{}, &AutoscalerList{}) }
