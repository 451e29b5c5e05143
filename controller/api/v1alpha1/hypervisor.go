package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Compute is an amount of memory and CPU. A negative quantity counts as zero.
type Compute struct {
	// +optional
	Memory *resource.Quantity `json:"memory,omitempty"`
	// +optional
	CPU *resource.Quantity `json:"cpu,omitempty"`
}

// HypervisorSpec says where a host stands.
type HypervisorSpec struct {
	// Zone is the host's availability zone.
	// +optional
	Zone string `json:"zone,omitempty"`
}

// HypervisorStatus is written by the host's agent, apart from OverloadedSince
// and the Overloaded condition, which are the controller's.
type HypervisorStatus struct {
	// Capacity is what the hardware has.
	// +optional
	Capacity Compute `json:"capacity,omitzero"`
	// EffectiveCapacity is what may be handed out, after overcommit and
	// failures. For a resource that it leaves out, Capacity counts.
	// +optional
	EffectiveCapacity Compute `json:"effectiveCapacity,omitzero"`
	// Allocation is what all running VMs use, inside reservations or not.
	// +optional
	Allocation Compute `json:"allocation,omitzero"`
	// Instances names the running VMs.
	// +optional
	Instances []string `json:"instances,omitempty"`
	// OverloadedSince is the start of the present grace period.
	// +optional
	OverloadedSince *metav1.MicroTime `json:"overloadedSince,omitempty"`
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Hypervisor is a host that runs VMs and holds reservations.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Zone,type=string,JSONPath=`.spec.zone`
// +kubebuilder:printcolumn:name=Overloaded,type=string,JSONPath=`.status.conditions[?(@.type=="Overloaded")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Overloaded")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Hypervisor struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +optional
	Spec HypervisorSpec `json:"spec,omitzero"`
	// +optional
	Status HypervisorStatus `json:"status,omitzero"`
}

// HypervisorList is a list of Hypervisors.
//
// +kubebuilder:object:root=true
type HypervisorList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Hypervisor `json:"items"`
}

func init() { register(&Hypervisor{}, &HypervisorList{}) }
