package detect

import "iter"

// maxRemembered is the least number of entries that a memory holds before it
// forgets any, well above the objects of a large run. Forgetting can only lose
// a finding.
const maxRemembered = 1 << 18

// memory is a map that forgets the entries which have gone unused for longest.
type memory[K comparable, V any] struct {
	young, old map[K]*V
}

// find returns nil if there is no entry.
func (m *memory[K, V]) find(key K) *V {
	if v := m.young[key]; v != nil {
		return v
	}
	v := m.old[key]
	if v != nil {
		delete(m.old, key)
		m.put(key, v)
	}
	return v
}

// get makes the entry if there is none.
func (m *memory[K, V]) get(key K) *V {
	v := m.find(key)
	if v == nil {
		v = new(V)
		m.put(key, v)
	}
	return v
}

func (m *memory[K, V]) put(key K, v *V) {
	if m.young == nil || len(m.young) >= maxRemembered {
		m.young, m.old = map[K]*V{}, m.young
	}
	m.young[key] = v
}

// values yields the entries in no order.
func (m *memory[K, V]) values() iter.Seq[*V] {
	return func(yield func(*V) bool) {
		for _, generation := range []map[K]*V{m.young, m.old} {
			for _, v := range generation {
				if !yield(v) {
					return
				}
			}
		}
	}
}
