package apiserver

import (
	"hash/maphash"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// lastManagers shares an entry between the objects that were written alike in one
// second, and a field set, which would be most of an object's size, between many more.
var lastManagers [1 << 12]atomic.Pointer[mappedManager]

type mappedManager struct {
	entry metav1.ManagedFieldsEntry
	asMap Object
}

var managerSeed = maphash.MakeSeed()

func managerMap(e metav1.ManagedFieldsEntry) any {
	if e.FieldsV1 == nil {
		return newManagerMap(e, nil)
	}
	slot := &lastManagers[maphash.Bytes(managerSeed, e.FieldsV1.GetRawBytes())%uint64(len(lastManagers))]
	var fields any
	switch last := slot.Load(); {
	case last == nil || !last.entry.FieldsV1.Equal(*e.FieldsV1):
		_ = wire.Unmarshal(e.FieldsV1.GetRawBytes(), &fields) // the field manager lets no bad one through
	case last.entry.Time.Equal(e.Time) && sameButForTime(last.entry, e):
		return last.asMap
	default:
		fields = last.asMap["fieldsV1"]
	}
	made := &mappedManager{*e.DeepCopy(), newManagerMap(e, fields)}
	slot.Store(made)
	return made.asMap
}

func newManagerMap(e metav1.ManagedFieldsEntry, fields any) Object {
	item := Object{}
	setIfGiven(item, "manager", e.Manager)
	setIfGiven(item, "operation", string(e.Operation))
	setIfGiven(item, "apiVersion", e.APIVersion)
	setIfGiven(item, "fieldsType", e.FieldsType)
	setIfGiven(item, "subresource", e.Subresource)
	if e.Time != nil {
		item["time"] = e.Time.ToUnstructured()
	}
	if e.FieldsV1 != nil {
		item["fieldsV1"] = fields
	}
	return item
}
