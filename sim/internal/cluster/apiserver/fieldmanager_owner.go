package apiserver

import (
	"bytes"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

const (
	anyOwner = "any-owner"
	// These stand around the UID in a field set that has one owner.
	beforeOwner, afterOwner = `"f:ownerReferences":{".":{},"k:{\"uid\":\"`, `\"}":{}}`
)

// hiddenOwner is the UID of an object's one owner, or empty. It is part of a field set, and would give
// each child's writes a shape of their own. So they are worked out for anyOwner in its place.
type hiddenOwner string

// plainUID rules out one that might need escaping.
func plainUID(uid string) bool { return uid != "" && strings.Trim(uid, "0123456789abcdef-") == "" }

// hideNewOwner replaces the UID and name of a new object's one owner, and returns the UID.
func (w fieldWrite) hideNewOwner() hiddenOwner {
	owners, _ := w.after.metadata["ownerReferences"].([]any)
	if len(owners) != 1 || !plainUID(w.owner) || len(w.entries) != 1 || w.entries[0].FieldsV1.GetRawString() != "{}" || len(w.before.metadata) > 0 {
		return ""
	}
	owner := owners[0].(Object)
	owner["uid"], owner["name"] = anyOwner, anyOwner
	return hiddenOwner(w.owner)
}

// leavesOwnerAlone says that the write, whose change has that shape, touches no path with the owner's UID.
func (w fieldWrite) leavesOwnerAlone(change []byte) bool {
	return plainUID(w.owner) && wire.Equal(w.before.metadata["ownerReferences"], w.after.metadata["ownerReferences"]) &&
		!bytes.Contains(change, []byte(w.owner)) && !bytes.Contains(change, []byte(anyOwner)) &&
		!slices.ContainsFunc(w.entries, func(e metav1.ManagedFieldsEntry) bool {
			return bytes.Contains(e.FieldsV1.GetRawBytes(), []byte(anyOwner))
		})
}

// cut returns a field set's text around the UID, or the whole of one that does not have it.
func (o hiddenOwner) cut(set []byte) (before, after []byte, found bool) {
	if o != "" {
		if before, after, found = bytes.Cut(set, []byte(o)); found && bytes.HasSuffix(before, []byte(beforeOwner)) && bytes.HasPrefix(after, []byte(afterOwner)) {
			return before, after, true
		}
	}
	return set, nil, false
}

func (o hiddenOwner) hideIn(w fieldWrite) fieldWrite {
	w.entries = slices.Clone(w.entries)
	for i, e := range w.entries {
		if before, after, found := o.cut(e.FieldsV1.GetRawBytes()); found {
			w.entries[i].FieldsV1 = metav1.NewFieldsV1(string(before) + anyOwner + string(after))
		}
	}
	return w
}

func (o hiddenOwner) showIn(set *metav1.FieldsV1) *metav1.FieldsV1 {
	if before, after, found := bytes.Cut(set.GetRawBytes(), []byte(beforeOwner+anyOwner)); o != "" && found {
		return metav1.NewFieldsV1(string(before) + beforeOwner + string(o) + string(after))
	}
	return set
}
