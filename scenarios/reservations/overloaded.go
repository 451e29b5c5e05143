package reservations

import (
	"cmp"
	"math"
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
	// hosts also has those that only a slot has named.
	hosts      map[string]*host
	overloaded map[string]bool
}

// milli has thousandths of memory and of CPU, with unknown for one that is not given.
type milli [2]int64

const unknown = math.MinInt64

type host struct {
	has, allocated milli
	instances      []string
	slots          []slot
}

type slot struct {
	name string
	size milli
	vms  []v1alpha1.ReservedVM
}

func newOverloadedHosts() sim.Measure {
	return &overloadedHosts{hosts: map[string]*host{}, overloaded: map[string]bool{}}
}

func (m *overloadedHosts) Value() float64 { return float64(len(m.overloaded)) }

func (m *overloadedHosts) Observe(before, after *unstructured.Unstructured) error {
	obj := cmp.Or(after, before)
	name := obj.GetName()
	switch obj.GroupVersionKind() {
	case v1alpha1.GroupVersion.WithKind("Hypervisor"):
		status, err := part[v1alpha1.HypervisorStatus](after, "status")
		if err != nil {
			return err
		}
		m.change(name, func(h *host) {
			h.has = amounts(status.EffectiveCapacity, amounts(status.Capacity, milli{unknown, unknown}))
			h.allocated, h.instances = amounts(status.Allocation, milli{}), status.Instances
		})
	case v1alpha1.GroupVersion.WithKind("Reservation"):
		spec, err := part[v1alpha1.ReservationSpec](after, "spec")
		if err != nil {
			return err
		}
		for _, on := range hostsOf(before) {
			m.change(on, func(h *host) { h.slots = slices.DeleteFunc(h.slots, func(s slot) bool { return s.name == name }) })
		}
		for _, on := range hostsOf(after) {
			m.change(on, func(h *host) { h.slots = append(h.slots, slot{name, amounts(spec.Resources, milli{}), spec.VMs}) })
		}
	}
	return nil
}

// part decodes the spec or the status of an object, which may be nil.
func part[T any](obj *unstructured.Unstructured, name string) (decoded T, err error) {
	if obj != nil {
		fields, _ := obj.Object[name].(map[string]any)
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &decoded)
	}
	return decoded, err
}

func amounts(given v1alpha1.Compute, otherwise milli) milli {
	for i, quantity := range []*resource.Quantity{given.Memory, given.CPU} {
		if quantity != nil {
			otherwise[i] = quantity.MilliValue()
		}
	}
	return otherwise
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

func (m *overloadedHosts) change(name string, edit func(*host)) {
	if m.hosts[name] == nil {
		m.hosts[name] = &host{has: milli{unknown, unknown}}
	}
	h := m.hosts[name]
	edit(h)
	delete(m.overloaded, name)
	for i, has := range h.has {
		if has != unknown && h.promised(i) > has {
			m.overloaded[name] = true
		}
	}
}

// promised takes the index of a resource in a milli.
func (h *host) promised(i int) int64 {
	total := h.allocated[i]
	for _, s := range h.slots {
		unused, pending := s.size[i], int64(0)
		for _, vm := range s.vms {
			if size := amounts(vm.Resources, milli{})[i]; slices.Contains(h.instances, vm.Name) {
				unused -= size
			} else {
				pending += size
			}
		}
		total += max(unused, pending)
	}
	return total
}
