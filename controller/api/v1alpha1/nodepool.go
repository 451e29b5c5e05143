package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// NodePoolSpec names what a pool needs in Azure, beyond what its cluster does.
type NodePoolSpec struct {
	// Cluster names the HostedCluster, in the same namespace, whose subscription
	// and resource group the pool uses.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Cluster string `json:"cluster"`
	// Identities are the managed identities of the pool's nodes.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Identities []IdentityName `json:"identities,omitempty"`
}

// NodePool is a hosted cluster's group of nodes.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Cluster,type=string,JSONPath=`.spec.cluster`
// +kubebuilder:printcolumn:name=Identities,type=string,JSONPath=`.status.conditions[?(@.type=="IdentitiesExist")].status`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type NodePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec NodePoolSpec `json:"spec"`
	// +optional
	Status ValidationStatus `json:"status,omitzero"`
}

// NodePoolList is a list of NodePools.
//
// +kubebuilder:object:root=true
type NodePoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodePool `json:"items"`
}

func init() { register(&NodePool{}, &NodePoolList{}) }
