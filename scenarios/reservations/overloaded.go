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
	hosts map[string]*v1alpha1.Hypervisor
	// slots has the reservations by host and then name.
	slots      map[string]map[string]*v1alpha1.Reservation
	overloaded map[string]bool
}

func newOverloadedHosts() sim.Measure {
	return &overloadedHosts{
		hosts:      map[string]*v1alpha1.Hypervisor{},
		slots:      map[string]map[string]*v1alpha1.Reservation{},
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
			m.hosts[name] = &v1alpha1.Hypervisor{}
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(after.Object, m.hosts[name]); err != nil {
				return err
			}
		}
		m.judge(name)
	case v1alpha1.GroupVersion.WithKind("Reservation"):
		for _, host := range hostsOf(before) {
			delete(m.slots[host], name)
		}
		for _, host := range hostsOf(after) {
			slot := &v1alpha1.Reservation{}
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"spec": after.Object["spec"]}, slot); err != nil {
				return err
			}
			if m.slots[host] == nil {
				m.slots[host] = map[string]*v1alpha1.Reservation{}
			}
			m.slots[host][name] = slot
		}
		for _, host := range append(hostsOf(before), hostsOf(after)...) {
			m.judge(host)
		}
	}
	return nil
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
	if m.short(host, memory) || m.short(host, cpu) {
		m.overloaded[name] = true
	}
}

func (m *overloadedHosts) short(host *v1alpha1.Hypervisor, of func(v1alpha1.Compute) *resource.Quantity) bool {
	has := cmp.Or(of(host.Status.EffectiveCapacity), of(host.Status.Capacity))
	if has == nil {
		return false
	}
	milli := func(c v1alpha1.Compute) int64 { return cmp.Or(of(c), &resource.Quantity{}).MilliValue() }
	promised := milli(host.Status.Allocation)
	for _, slot := range m.slots[host.Name] {
		unused, pending := milli(slot.Spec.Resources), int64(0)
		for _, vm := range slot.Spec.VMs {
			if slices.Contains(host.Status.Instances, vm.Name) {
				unused -= milli(vm.Resources)
			} else {
				pending += milli(vm.Resources)
			}
		}
		promised += max(unused, pending)
	}
	return promised > has.MilliValue()
}
