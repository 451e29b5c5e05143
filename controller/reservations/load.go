package reservations

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/reservations/internal/capacity"
)

const (
	hostIndex     = "host"
	instanceIndex = "instance"
)

// maxUnits caps one quantity at a pebibyte, so that a host's sums cannot overflow.
const maxUnits = 1 << 50

// hostsOf gives the hosts on which a reservation counts: the one that it is
// bound for and the one that it is on.
func hostsOf(obj client.Object) []string {
	r := obj.(*v1alpha1.Reservation)
	hosts := slices.Compact([]string{r.Spec.TargetHost, r.Status.Host})
	return slices.DeleteFunc(hosts, func(host string) bool { return host == "" })
}

// slotsOn lists the reservations that count on a host, by name.
func (s *system) slotsOn(ctx context.Context, host string) ([]v1alpha1.Reservation, error) {
	var list v1alpha1.ReservationList
	if err := s.client.List(ctx, &list, client.MatchingFields{hostIndex: host}); err != nil {
		return nil, fmt.Errorf("listing the reservations on %s: %w", host, err)
	}
	slices.SortFunc(list.Items, func(a, b v1alpha1.Reservation) int { return cmp.Compare(a.Name, b.Name) })
	return list.Items, nil
}

func instancesOf(host client.Object) []string { return host.(*v1alpha1.Hypervisor).Status.Instances }

// homeOf returns the host that runs one of a slot's VMs, or "" if none does.
func (s *system) homeOf(ctx context.Context, slot *v1alpha1.Reservation) (string, error) {
	for _, vm := range slot.Spec.VMs {
		var hosts v1alpha1.HypervisorList
		if err := s.client.List(ctx, &hosts, client.MatchingFields{instanceIndex: vm.Name}); err != nil {
			return "", fmt.Errorf("looking for the host of VM %s: %w", vm.Name, err)
		}
		hosts.Items = slices.DeleteFunc(hosts.Items, func(h v1alpha1.Hypervisor) bool { return slot.Spec.Zone != "" && h.Spec.Zone != slot.Spec.Zone })
		if len(hosts.Items) > 0 {
			return slices.MinFunc(hosts.Items, func(a, b v1alpha1.Hypervisor) int { return cmp.Compare(a.Name, b.Name) }).Name, nil
		}
	}
	return "", nil
}

// load is how full a host is.
type load struct {
	free capacity.Amount
	// blocks has what each slot blocks, by name.
	blocks map[string]capacity.Amount
}

// loadOf reports false for a host whose agent has not told its capacity yet.
func (s *system) loadOf(host *v1alpha1.Hypervisor, slots []v1alpha1.Reservation) (load, bool) {
	effective := v1alpha1.Compute{
		Memory: cmp.Or(host.Status.EffectiveCapacity.Memory, host.Status.Capacity.Memory),
		CPU:    cmp.Or(host.Status.EffectiveCapacity.CPU, host.Status.Capacity.CPU),
	}
	if effective.Memory == nil || effective.CPU == nil {
		return load{}, false
	}
	running := make(map[string]bool, len(host.Status.Instances))
	for _, name := range host.Status.Instances {
		running[name] = true
	}
	l := load{free: amountOf(effective).Minus(amountOf(host.Status.Allocation)), blocks: map[string]capacity.Amount{}}
	for i := range slots {
		block := s.blockOf(&slots[i], running)
		l.blocks[slots[i].Name] = block
		l.free = l.free.Minus(block)
	}
	return l, true
}

func (s *system) blockOf(slot *v1alpha1.Reservation, running map[string]bool) capacity.Amount {
	confirmed, pending := s.parts.Confirmed(slot, running)
	return capacity.Block(amountOf(slot.Spec.Resources), sumOf(confirmed), sumOf(pending))
}

func splitVMs(slot *v1alpha1.Reservation, running map[string]bool) (confirmed, pending []v1alpha1.ReservedVM) {
	for _, vm := range slot.Spec.VMs {
		if running[vm.Name] {
			confirmed = append(confirmed, vm)
		} else {
			pending = append(pending, vm)
		}
	}
	return confirmed, pending
}

func sumOf(vms []v1alpha1.ReservedVM) (sum capacity.Amount) {
	for _, vm := range vms {
		sum = sum.Plus(amountOf(vm.Resources))
	}
	return sum
}

func amountOf(c v1alpha1.Compute) capacity.Amount {
	return capacity.Amount{Memory: units(c.Memory, 0), CPU: units(c.CPU, resource.Milli)}
}

func units(q *resource.Quantity, scale resource.Scale) int64 {
	switch {
	case q == nil || q.Sign() < 0:
		return 0
	case q.AsApproximateFloat64() > resource.NewScaledQuantity(maxUnits, scale).AsApproximateFloat64():
		return maxUnits
	}
	return q.ScaledValue(scale)
}

// describe words an amount, such as "700Gi of memory and 4 CPU".
func describe(a capacity.Amount) string {
	var parts []string
	if a.Memory > 0 {
		parts = append(parts, resource.NewQuantity(a.Memory, resource.BinarySI).String()+" of memory")
	}
	if a.CPU > 0 {
		parts = append(parts, resource.NewMilliQuantity(a.CPU, resource.DecimalSI).String()+" CPU")
	}
	return cmp.Or(strings.Join(parts, " and "), "nothing")
}
