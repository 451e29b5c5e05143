package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// IdentityName names a user-assigned managed identity in a cluster's resource group.
//
// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][a-zA-Z0-9_-]*$`
// +kubebuilder:validation:MaxLength=128
type IdentityName string

// HostedClusterSpec names what a cluster needs in Azure.
type HostedClusterSpec struct {
	// +kubebuilder:validation:Pattern=`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`
	SubscriptionID string `json:"subscriptionID"`
	// +kubebuilder:validation:Pattern=`^[\p{L}\p{Nd}_().-]*[\p{L}\p{Nd}_()-]$`
	// +kubebuilder:validation:MaxLength=90
	ResourceGroup string `json:"resourceGroup"`
	// Identities are the managed identities of the control plane.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Identities []IdentityName `json:"identities,omitempty"`
}

// UnknownStreak is a run of attempts on which a validation gave no answer.
type UnknownStreak struct {
	// Type is the type of the validation's condition.
	Type string `json:"type"`
	// Count stops rising once the condition has been overwritten.
	Count int32 `json:"count"`
	// NotBefore is the end of the cooldown after the last attempt that was counted.
	NotBefore metav1.MicroTime `json:"notBefore"`
}

// ValidationStatus holds one condition for each validation.
type ValidationStatus struct {
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Unknown lists the validations whose last attempt gave no answer.
	// +listType=map
	// +listMapKey=type
	// +optional
	Unknown []UnknownStreak `json:"unknown,omitempty"`
}

// HostedCluster is a cluster whose Azure resources are validated.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Providers,type=string,JSONPath=`.status.conditions[?(@.type=="ProvidersRegistered")].status`
// +kubebuilder:printcolumn:name=Group,type=string,JSONPath=`.status.conditions[?(@.type=="ResourceGroupExists")].status`
// +kubebuilder:printcolumn:name=Identities,type=string,JSONPath=`.status.conditions[?(@.type=="IdentitiesExist")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type HostedCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec HostedClusterSpec `json:"spec"`
	// +optional
	Status ValidationStatus `json:"status,omitzero"`
}

// HostedClusterList is a list of HostedClusters.
//
// +kubebuilder:object:root=true
type HostedClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HostedCluster `json:"items"`
}

func init() { register(&HostedCluster{}, &HostedClusterList{}) }
