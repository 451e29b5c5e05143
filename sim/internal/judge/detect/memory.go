package detect

import (
	"hash/maphash"
	"iter"
)

// maxRemembered is the least number of entries that a memory holds before it
// forgets any, well above the objects of a large run. Forgetting can only lose
// a finding.
const maxRemembered = 1 << 18

// memory is a map that forgets the entries which have gone unused for longest.
// It keeps only a hash of each key, which is a fraction of the size.
type memory[K comparable, V any] struct {
	young, old map[uint64]*V
	// Several detectors, and several events running, ask for one entry.
	lastKey K
	last    *V
}

var hashSeed = maphash.MakeSeed()

// find returns nil if there is no entry.
func (m *memory[K, V]) find(key K) *V {
	if m.last != nil && key == m.lastKey {
		return m.last
	}
	hash := maphash.Comparable(hashSeed, key)
	v := m.young[hash]
	if v == nil {
		if v = m.old[hash]; v != nil {
			delete(m.old, hash)
			m.put(hash, v)
		}
	}
	m.lastKey, m.last = key, v
	return v
}

// get makes the entry if there is none.
func (m *memory[K, V]) get(key K) *V {
	v := m.find(key)
	if v == nil {
		v = new(V)
		m.put(maphash.Comparable(hashSeed, key), v)
		m.last = v
	}
	return v
}

func (m *memory[K, V]) put(hash uint64, v *V) {
	if m.young == nil || len(m.young) >= maxRemembered {
		m.young, m.old = map[uint64]*V{}, m.young
	}
	m.young[hash] = v
}

// values yields the entries in no order.
func (m *memory[K, V]) values() iter.Seq[*V] {
	return func(yield func(*V) bool) {
		for _, generation := range []map[uint64]*V{m.young, m.old} {
			for _, v := range generation {
				if !yield(v) {
					return
				}
			}
		}
	}
}

// copies holds one copy of each value, for the many entries that would each have their own.
type copies[T comparable] map[T]*T

func (c copies[T]) of(value T) *T {
	known := c[value]
	if known == nil {
		known = new(value)
		c[value] = known
	}
	return known
}
