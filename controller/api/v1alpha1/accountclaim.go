package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// AccountClaimReference names one AccountClaim, and no later one of the same name.
type AccountClaimReference struct {
	// Name is the claim's name.
	Name string `json:"name"`
	// UID is the claim's UID.
	UID types.UID `json:"uid"`
}

// AccountClaimSpec says where to take an account from.
type AccountClaimSpec struct {
	// Pool names an AccountPool in the claim's namespace. A claim that has
	// taken its account keeps it when this changes.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Pool string `json:"pool"`
}

// AccountClaimStatus names the account that a claim took.
type AccountClaimStatus struct {
	// Account is the name of the Account. Once set, it never changes.
	// +optional
	Account string `json:"account,omitempty"`
	// AccountID is the AWS account's number.
	// +optional
	AccountID string `json:"accountID,omitempty"`
	// Conditions holds Bound.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// AccountClaim takes one Ready account out of a pool, for good.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Pool,type=string,JSONPath=`.spec.pool`
// +kubebuilder:printcolumn:name=Account,type=string,JSONPath=`.status.account`
// +kubebuilder:printcolumn:name=ID,type=string,JSONPath=`.status.accountID`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type AccountClaim struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AccountClaimSpec `json:"spec"`
	// +optional
	Status AccountClaimStatus `json:"status,omitzero"`
}

// AccountClaimList is a list of AccountClaims.
// +kubebuilder:object:root=true
type AccountClaimList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AccountClaim `json:"items"`
}

func init() { register(&AccountClaim{}, &AccountClaimList{}) }
