package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ReservedVM is a VM that was given a place in a slot. It is confirmed once the
// slot's host lists it among its instances, and pending until then.
type ReservedVM struct {
	// +kubebuilder:validation:MinLength=1
	Name      string  `json:"name"`
	Resources Compute `json:"resources"`
}

// ReservationSpec describes a slot.
type ReservationSpec struct {
	// Resources is the size of the slot.
	Resources Compute `json:"resources"`
	// Zone limits placement to the hosts of one zone.
	// +optional
	Zone string `json:"zone,omitempty"`
	// TargetHost is where the slot should be. The controller chooses it if it is
	// empty, and clears it to evict the slot.
	// +optional
	TargetHost string `json:"targetHost,omitempty"`
	// VMs are the VMs in the slot. A slot that has any is never evicted.
	// +listType=map
	// +listMapKey=name
	// +optional
	VMs []ReservedVM `json:"vms,omitempty"`
}

// ReservationStatus says where a slot is.
type ReservationStatus struct {
	// Host is where the slot is now.
	// +optional
	Host string `json:"host,omitempty"`
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Reservation keeps a slot of capacity free on some hypervisor.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Memory,type=string,JSONPath=`.spec.resources.memory`
// +kubebuilder:printcolumn:name=Host,type=string,JSONPath=`.status.host`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Reservation struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ReservationSpec `json:"spec"`
	// +optional
	Status ReservationStatus `json:"status,omitzero"`
}

// ReservationList is a list of Reservations.
//
// +kubebuilder:object:root=true
type ReservationList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Reservation `json:"items"`
}

func init() { register(&Reservation{}, &ReservationList{}) }
