package actors

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// dependents holds what each owner owns. Many owners have a single dependent,
// for which a set would take ten times the room.
type dependents struct {
	first map[types.UID]objectID
	rest  index[types.UID, objectID]
}

func (d dependents) add(owner types.UID, id objectID) {
	switch first, has := d.first[owner]; {
	case !d.exist(owner):
		d.first[owner] = id
	case !has || first != id:
		d.rest.add(owner, id)
	}
}

func (d dependents) remove(owner types.UID, id objectID) {
	if d.first[owner] == id {
		delete(d.first, owner)
	}
	d.rest.remove(owner, id)
}

func (d dependents) exist(owner types.UID) bool {
	_, has := d.first[owner]
	return has || len(d.rest[owner]) > 0
}

// of returns an owner's dependents, in order.
func (d dependents) of(owner types.UID) []objectID {
	all := d.rest[owner].sorted()
	if first, has := d.first[owner]; has {
		at, _ := slices.BinarySearchFunc(all, first, objectID.compare)
		all = slices.Insert(all, at, first)
	}
	return all
}
