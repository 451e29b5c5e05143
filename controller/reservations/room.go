package reservations

import (
	"context"
	"maps"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/reservations/internal/capacity"
)

// room knows which host has room. It follows the cache, host by host, and adds
// the placements that the cache may not show yet. None of it has to outlive the
// process, whose successor starts with a fresh cache.
type room struct {
	*system
	ranking capacity.Ranking
	// claims has, by host and then slot, what was promised but not yet seen.
	claims map[string]map[string]capacity.Amount
	// claimed has the same by slot.
	claimed map[string]claim

	mu      sync.Mutex // guards touched, which event handlers write
	touched map[string]bool
}

// claim lists the hosts that writes over one version of a slot have named. A
// write that returned an error may still have landed, so all of them count.
type claim struct {
	version string
	hosts   []string
}

func newRoom(s *system) *room {
	return &room{
		system: s, touched: map[string]bool{},
		claims: map[string]map[string]capacity.Amount{}, claimed: map[string]claim{},
	}
}

// touch marks hosts whose free capacity must be worked out again.
func (r *room) touch(hosts ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, host := range hosts {
		r.touched[host] = true
	}
}

// settle drops a slot's claims once the cache shows a later version of it,
// which tells how the writes came out.
func (r *room) settle(slot, version string) {
	if c := r.claimed[slot]; c.version != version {
		r.withdraw(slot)
		delete(r.claimed, slot)
	}
}

func (r *room) withdraw(slot string) {
	for _, host := range r.claimed[slot].hosts {
		delete(r.claims[host], slot)
		if len(r.claims[host]) == 0 {
			delete(r.claims, host)
		}
		r.touch(host)
	}
}

// claim finds a host for a slot and holds the space there. A slot that has a
// home goes there, room or not.
func (r *room) claim(ctx context.Context, slot *v1alpha1.Reservation, home string) (string, bool, error) {
	need, c := r.blockOf(slot, nil), r.claimed[slot.Name]
	c.version = slot.ResourceVersion

	// A slot does not compete with its own earlier attempts.
	r.withdraw(slot.Name)
	err := r.refresh(ctx)
	host, found := r.ranking.Roomiest(slot.Spec.Zone, need)
	if home != "" {
		host, found = home, true
	}
	if found && !slices.Contains(c.hosts, host) {
		c.hosts = append(c.hosts, host)
	}
	for _, host := range c.hosts {
		if r.claims[host] == nil {
			r.claims[host] = map[string]capacity.Amount{}
		}
		r.claims[host][slot.Name] = need
	}
	r.touch(c.hosts...)
	r.claimed[slot.Name] = c
	return host, found, err
}

func (r *room) refresh(ctx context.Context) error {
	r.mu.Lock()
	hosts := slices.Sorted(maps.Keys(r.touched))
	r.touched = map[string]bool{}
	r.mu.Unlock()

	for i, name := range hosts {
		if err := r.rank(ctx, name); err != nil {
			r.touch(hosts[i:]...)
			return err
		}
	}
	return nil
}

func (r *room) rank(ctx context.Context, name string) error {
	r.ranking.Remove(name)
	host := &v1alpha1.Hypervisor{}
	if err := r.client.Get(ctx, client.ObjectKey{Name: name}, host); apierrors.IsNotFound(err) || host.DeletionTimestamp != nil {
		return nil
	} else if err != nil {
		return err
	}
	slots, err := r.slotsOn(ctx, name)
	if err != nil {
		return err
	}
	l, known := r.loadOf(host, slots)
	if !known {
		return nil
	}
	for slot, need := range r.claims[name] {
		if _, seen := l.blocks[slot]; !seen {
			l.free = l.free.Minus(need)
		}
	}
	r.ranking.Set(capacity.Host{Name: name, Zone: host.Spec.Zone, Free: l.free})
	return nil
}
