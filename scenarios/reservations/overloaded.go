package reservations

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/sim"
)

// overloadedHosts counts the hosts that have promised more than they have. It
// shares no arithmetic with the controller and reads none of its conditions,
// and a change costs it one host, however large the fleet.
type overloadedHosts struct {
	hosts map[string]*v1alpha1.HypervisorStatus
	// slots has the reservations by host and then name.
	slots      map[string]map[string]*v1alpha1.ReservationSpec
	overloaded map[string]bool
}

func newOverloadedHosts() sim.Measure {
	return &overloadedHosts{
		hosts:      map[string]*v1alpha1.HypervisorStatus{},
		slots:      map[string]map[string]*v1alpha1.ReservationSpec{},
		overloaded: map[string]bool{},
	}
}

func (m *overloadedHosts) Value() float64 { return float64(len(m.overloaded)) }

func (m *overloadedHosts) Observe(before, after *unstructured.Unstructured) error {
	obj := cmp.Or(after, before)
	name := obj.GetName()
	switch obj.GroupVersionKind() {
	case v1alpha1.GroupVersion.WithKind("Hypervisor"):
		delete(m.hosts, name)
		if after != nil {
			m.hosts[name] = &v1alpha1.HypervisorStatus{}
			if err := decodePart(after, "status", m.hosts[name]); err != nil {
				return err
			}
		}
		m.judge(name)
	case v1alpha1.GroupVersion.WithKind("Reservation"):
		for _, host := range hostsOf(before) {
			delete(m.slots[host], name)
		}
		for _, host := range hostsOf(after) {
			slot := &v1alpha1.ReservationSpec{}
			if err := decodePart(after, "spec", slot); err != nil {
				return err
			}
			if m.slots[host] == nil {
				m.slots[host] = map[string]*v1alpha1.ReservationSpec{}
			}
			m.slots[host][name] = slot
		}
		for _, host := range append(hostsOf(before), hostsOf(after)...) {
			m.judge(host)
		}
	}
	return nil
}

func decodePart[T any](obj *unstructured.Unstructured, name string, into *T) error {
	part, _ := obj.Object[name].(map[string]any)
	return runtime.DefaultUnstructuredConverter.FromUnstructured(part, into)
}

// placesOf gives the host that a slot is bound for and the one that it is on.
func placesOf(slot *unstructured.Unstructured) (target, present string) {
	if slot != nil {
		target, _, _ = unstructured.NestedString(slot.Object, "spec", "targetHost")
		present, _, _ = unstructured.NestedString(slot.Object, "status", "host")
	}
	return target, present
}

func hostsOf(slot *unstructured.Unstructured) []string {
	target, present := placesOf(slot)
	return slices.DeleteFunc(slices.Compact([]string{target, present}), func(host string) bool { return host == "" })
}

func (m *overloadedHosts) judge(name string) {
	delete(m.overloaded, name)
	host := m.hosts[name]
	if host == nil {
		return
	}
	memory := func(c v1alpha1.Compute) *resource.Quantity { return c.Memory }
	cpu := func(c v1alpha1.Compute) *resource.Quantity { return c.CPU }
	if short(host, m.slots[name], memory) || short(host, m.slots[name], cpu) {
		m.overloaded[name] = true
	}
}

func short(host *v1alpha1.HypervisorStatus, slots map[string]*v1alpha1.ReservationSpec, of func(v1alpha1.Compute) *resource.Quantity) bool {
	has := cmp.Or(of(host.EffectiveCapacity), of(host.Capacity))
	if has == nil {
		return false
	}
	milli := func(c v1alpha1.Compute) int64 { return cmp.Or(of(c), &resource.Quantity{}).MilliValue() }
	promised := milli(host.Allocation)
	for _, slot := range slots {
		unused, pending := milli(slot.Resources), int64(0)
		for _, vm := range slot.VMs {
			if slices.Contains(host.Instances, vm.Name) {
				unused -= milli(vm.Resources)
			} else {
				pending += milli(vm.Resources)
			}
		}
		promised += max(unused, pending)
	}
	return promised > has.MilliValue()
}
