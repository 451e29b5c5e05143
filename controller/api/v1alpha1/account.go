package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// AccountPoolLabel names the AccountPool, in the same namespace, that an Account belongs to.
	AccountPoolLabel = "ctrlsim.dev/pool"
	// AccountPausedAnnotation makes the controller leave an Account alone when
	// it is "true". A paused Account holds no place in its pool.
	AccountPausedAnnotation = "ctrlsim.dev/paused"
)

// AccountState says how far an Account has come. A new Account has none.
// +kubebuilder:validation:Enum=Creating;Ready;Failed
type AccountState string

// The states of an Account. Failed is final, and a Ready one fails only if its
// AWS account is closed or suspended.
const (
	AccountCreating AccountState = "Creating"
	AccountReady    AccountState = "Ready"
	AccountFailed   AccountState = "Failed"
)

// AccountSpec describes an AWS account to create, or one that exists.
type AccountSpec struct {
	// Email is the root user's address, which no other AWS account may have.
	// It is needed unless the account exists already.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Email string `json:"email,omitempty"`
	// AccountID names an AWS account that exists already.
	// +kubebuilder:validation:Pattern=`^[0-9]{12}$`
	// +optional
	AccountID string `json:"accountID,omitempty"`
	// CustomerOwned marks an account from outside the organization. It is never
	// created, closed or handed to a claim, and is Ready once it has an accountID.
	// +optional
	CustomerOwned bool `json:"customerOwned,omitempty"`
	// Claim is set by the controller when a claim takes the account.
	// +optional
	Claim *AccountClaimReference `json:"claim,omitempty"`
}

// AccountCreation is the record of asking AWS for an account. It is stored
// before the request is sent.
type AccountCreation struct {
	// Name is the account's name at AWS, by which a request can be found again.
	Name string `json:"name"`
	// StartTime is when the Account began to provision.
	StartTime metav1.MicroTime `json:"startTime"`
	// AttemptTime is when the last request was about to be sent.
	AttemptTime metav1.MicroTime `json:"attemptTime"`
	// Attempts counts the requests that may have been sent.
	Attempts int32 `json:"attempts"`
	// RequestID is AWS's name for the request, once it is known.
	// +optional
	RequestID string `json:"requestID,omitempty"`
	// Settled says that nothing more can come of any request.
	// +optional
	Settled bool `json:"settled,omitempty"`
}

// AccountStatus is what the controller knows of an Account.
type AccountStatus struct {
	// State is absent until the Account starts to provision.
	// +optional
	State AccountState `json:"state,omitempty"`
	// AccountID is the AWS account's number.
	// +optional
	AccountID string `json:"accountID,omitempty"`
	// Creation is absent unless the controller set out to create the account.
	// +optional
	Creation *AccountCreation `json:"creation,omitempty"`
	// FailureTime is when the Account failed.
	// +optional
	FailureTime *metav1.MicroTime `json:"failureTime,omitempty"`
	// Conditions holds Ready, whose reason says what the Account waits for or why it failed.
	// A deleted Account whose AWS account cannot be closed yet also has Closed.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Account is one AWS account.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=State,type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=ID,type=string,JSONPath=`.status.accountID`
// +kubebuilder:printcolumn:name=Claim,type=string,JSONPath=`.spec.claim.name`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Account struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	// +optional
	Spec AccountSpec `json:"spec"`
	// +optional
	Status AccountStatus `json:"status,omitzero"`
}

// AccountList is a list of Accounts.
// +kubebuilder:object:root=true
type AccountList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Account `json:"items"`
}

func init() { register(&Account{}, &AccountList{}) }
