package capacity

import (
	"cmp"
	"slices"
)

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
	zones map[string][]Host
}

// Set adds a host, or replaces the one of that name.
func (r *Ranking) Set(h Host) {
	if r.hosts == nil {
		r.hosts, r.zones = map[string]Host{}, map[string][]Host{}
	}
	r.Remove(h.Name)
	r.hosts[h.Name] = h
	for _, zone := range slices.Compact([]string{"", h.Zone}) {
		at, _ := slices.BinarySearchFunc(r.zones[zone], h, roomier)
		r.zones[zone] = slices.Insert(r.zones[zone], at, h)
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
		at, _ := slices.BinarySearchFunc(r.zones[zone], h, roomier)
		r.zones[zone] = slices.Delete(r.zones[zone], at, at+1)
	}
}

// Roomiest names the host with the most free memory among those of the zone
// ("" for any) on which need fits. Ties go by free CPU, then by name.
func (r *Ranking) Roomiest(zone string, need Amount) (string, bool) {
	for _, h := range r.zones[zone] {
		if h.Free.Memory < need.Memory {
			break
		}
		if h.Free.Covers(need) {
			return h.Name, true
		}
	}
	return "", false
}

func roomier(a, b Host) int { return cmp.Or(b.Free.Compare(a.Free), cmp.Compare(a.Name, b.Name)) }
