// Package capacity is the arithmetic of reservations: what a slot blocks, which
// slots to evict, and which host has room. It does no I/O.
package capacity

import "cmp"

// Amount is memory in bytes and CPU in thousandths of a core.
type Amount struct{ Memory, CPU int64 }

// Plus returns a + b.
func (a Amount) Plus(b Amount) Amount { return Amount{a.Memory + b.Memory, a.CPU + b.CPU} }

// Minus returns a − b, which may be negative.
func (a Amount) Minus(b Amount) Amount { return Amount{a.Memory - b.Memory, a.CPU - b.CPU} }

// Max returns the larger value of each resource.
func (a Amount) Max(b Amount) Amount { return Amount{max(a.Memory, b.Memory), max(a.CPU, b.CPU)} }

// Min returns the smaller value of each resource.
func (a Amount) Min(b Amount) Amount { return Amount{min(a.Memory, b.Memory), min(a.CPU, b.CPU)} }

// Covers reports whether a is at least b in both resources.
func (a Amount) Covers(b Amount) bool { return a.Memory >= b.Memory && a.CPU >= b.CPU }

// IsZero reports whether both resources are zero.
func (a Amount) IsZero() bool { return a == Amount{} }

// Compare orders by memory, then by CPU.
func (a Amount) Compare(b Amount) int {
	return cmp.Or(cmp.Compare(a.Memory, b.Memory), cmp.Compare(a.CPU, b.CPU))
}

// Block is what a slot keeps from others beyond its confirmed VMs, which the
// host already counts as running.
func Block(slot, confirmed, pending Amount) Amount {
	return slot.Minus(confirmed).Max(pending).Max(Amount{})
}

// Shortage is by how much free is below zero.
func Shortage(free Amount) Amount { return Amount{}.Minus(free).Max(Amount{}) }
