package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AccountPoolSpec says how many accounts to keep ready.
type AccountPoolSpec struct {
	// Size is the number of unclaimed accounts to keep.
	// +kubebuilder:validation:Minimum=0
	Size int32 `json:"size"`
	// Email is the mailbox of the accounts' root users. Each account gets it with
	// a tag of its own, as in aws+1f0c9a4b7e@example.com, within AWS's 64 characters.
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9_-][A-Za-z0-9._+-]*@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+$`
	// +kubebuilder:validation:MaxLength=53
	Email string `json:"email"`
}

// AccountPoolStatus counts a pool's unclaimed Accounts.
type AccountPoolStatus struct {
	// Available counts those that a claim could take.
	// +optional
	Available int32 `json:"available"`
	// Progressing counts those that AWS is creating.
	// +optional
	Progressing int32 `json:"progressing"`
	// Waiting counts those that have not started to provision, but still may.
	// +optional
	Waiting int32 `json:"waiting"`
	// NextCreationTime is the earliest moment for one more Account.
	// +optional
	NextCreationTime *metav1.MicroTime `json:"nextCreationTime,omitempty"`
	// LastAccount names the Account that the pool last set out to create.
	// +optional
	LastAccount string `json:"lastAccount,omitempty"`
	// Conditions holds Satisfied: whether available and progressing reach the size.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// AccountPool keeps AWS accounts ready to be claimed. Its name is a label value
// on its Accounts, so it may have 63 characters at most.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Size,type=integer,JSONPath=`.spec.size`
// +kubebuilder:printcolumn:name=Available,type=integer,JSONPath=`.status.available`
// +kubebuilder:printcolumn:name=Progressing,type=integer,JSONPath=`.status.progressing`
// +kubebuilder:printcolumn:name=Waiting,type=integer,JSONPath=`.status.waiting`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Satisfied")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type AccountPool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AccountPoolSpec `json:"spec"`
	// +optional
	Status AccountPoolStatus `json:"status,omitzero"`
}

// AccountPoolList is a list of AccountPools.
// +kubebuilder:object:root=true
type AccountPoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AccountPool `json:"items"`
}

func init() { register(&AccountPool{}, &AccountPoolList{}) }
