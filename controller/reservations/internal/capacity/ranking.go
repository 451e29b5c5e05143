package capacity

import (
	"cmp"
	"slices"

	"k8s.io/utils/third_party/forked/golang/btree"
)

const treeDegree = 16

// Host is a host with what it has free.
type Host struct {
	Name, Zone string
	Free       Amount
}

// Ranking keeps hosts in order of free capacity, so that placing a slot does
// not look at the whole fleet. The zero value is empty and ready.
type Ranking struct {
	hosts map[string]Host
	// zones has each zone's hosts, roomiest first, and all hosts under "".
	zones map[string]*btree.BTree[Host]
}

// Set adds a host, or replaces the one of that name.
func (r *Ranking) Set(h Host) {
	if r.hosts == nil {
		r.hosts, r.zones = map[string]Host{}, map[string]*btree.BTree[Host]{}
	}
	r.Remove(h.Name)
	r.hosts[h.Name] = h
	for _, zone := range slices.Compact([]string{"", h.Zone}) {
		if r.zones[zone] == nil {
			r.zones[zone] = btree.New(treeDegree, roomier)
		}
		r.zones[zone].ReplaceOrInsert(h)
	}
}

// Remove forgets a host.
func (r *Ranking) Remove(name string) {
	h, known := r.hosts[name]
	if !known {
		return
	}
	delete(r.hosts, name)
	for _, zone := range slices.Compact([]string{"", h.Zone}) {
		r.zones[zone].Delete(h)
	}
}

// Roomiest names the host with the most free memory among those of the zone
// ("" for any) on which need fits. Ties go by free CPU, then by name.
func (r *Ranking) Roomiest(zone string, need Amount) (name string, found bool) {
	if r.zones[zone] == nil {
		return "", false
	}
	r.zones[zone].Ascend(func(h Host) bool {
		if found = h.Free.Covers(need); found {
			name = h.Name
		}
		return !found && h.Free.Memory >= need.Memory
	})
	return name, found
}

func roomier(a, b Host) bool { return cmp.Or(b.Free.Compare(a.Free), cmp.Compare(a.Name, b.Name)) < 0 }
