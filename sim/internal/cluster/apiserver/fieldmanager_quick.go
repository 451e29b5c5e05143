package apiserver

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// managerLimit is how many managers an object has before the field manager folds the oldest together.
const managerLimit = 10

var (
	// fieldSets holds parsed field sets by their text. They are never modified.
	fieldSets = lru.New(4096)
	noFields  = metav1.NewFieldsV1("{}")
	// asItWas stands for the field set that a manager had.
	asItWas = new(metav1.FieldsV1)
	// Nobody owns the metadata as such.
	metadataItself = fieldpath.NewSet(fieldpath.MakePathOrDie("metadata"))
)

// trackQuickly does what trackFully does, for the usual write: one version, and
// managedFields as the server left them. The field manager parses and prints all
// field sets and walks the whole object three times, which is most of a write's
// cost. It returns false, having done nothing, for any other write.
func (t *fieldTracker) trackQuickly(obj object, old *entry) bool {
	kv := t.body
	own := metav1.ManagedFieldsEntry{
		Manager: t.managerName(), Operation: metav1.ManagedFieldsOperationUpdate,
		APIVersion: kv.GroupVersion().String(), Subresource: t.Subresource, FieldsType: "FieldsV1",
	}
	before := cmp.Or(old, kv.blankEntry())
	entries := before.object().GetManagedFields()
	switch sent := obj.GetManagedFields(); {
	case old != nil && (len(entries) == 0 || old != t.store.get(t.kind.resourceType.resource, t.Namespace, t.Name)) || len(entries) >= managerLimit:
		return false
	case !plainManagers(entries, own.APIVersion) || obj.GetObjectKind().GroupVersionKind() != kv.GroupVersionKind:
		return false
	case sent != nil && t.Subresource == "" && (old == nil || !sameButForTimes(sent, entries)):
		return false
	case sent != nil && t.Subresource == "":
		entries = sent
	}
	if !slices.ContainsFunc(entries, func(e metav1.ManagedFieldsEntry) bool { return sameManager(e, own) }) {
		own.FieldsV1 = noFields
		entries = append(slices.Clip(entries), own)
	}
	w := fieldWrite{kind: kv, entries: entries, writer: own}
	if owners := obj.GetOwnerReferences(); len(owners) == 1 {
		w.owner = string(owners[0].UID)
	}
	w.before, w.after = t.sides(before, obj)
	owned, err := w.recall()
	if err != nil {
		return false
	}
	var kept []metav1.ManagedFieldsEntry
	for i, e := range entries {
		if e.FieldsV1 = owned.fields[i]; e.FieldsV1 == nil {
			continue
		}
		if owned.gained && sameManager(e, own) {
			e.Time = new(now())
		}
		kept = append(slices.Grow(kept, len(entries)-i), e)
	}
	slices.SortFunc(kept, func(a, b metav1.ManagedFieldsEntry) int {
		return cmp.Or(cmp.Compare(a.Operation, b.Operation), ptr.Deref(a.Time, metav1.Time{}).Compare(ptr.Deref(b.Time, metav1.Time{}).Time),
			cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.Subresource, b.Subresource))
	})
	obj.SetManagedFields(kept)
	return true
}

// sides returns what can be owned of an object, before a write and after it.
func (t *fieldTracker) sides(old *entry, obj object) (before, after side) {
	before.content = old.content()
	like := before.content
	if old == t.body.blankEntry() {
		like = t.store.collections[t.body.resourceType.resource].lastWritten()
	}
	if after.content = contentOf(obj, like); t.kind.CRD == nil {
		t.content = after.content
	}
	if was, is := metaOf(old.object()), metaOf(obj); !sameOwnable(was, is) {
		before.metadata, after.metadata = ownableMetadata(was), ownableMetadata(is)
	}
	return before, after
}

// plainManagers says that all entries are of one version, and that no manager
// stands twice, as it may after a write to a scale.
func plainManagers(entries []metav1.ManagedFieldsEntry, apiVersion string) bool {
	for i, e := range entries {
		doubled := slices.ContainsFunc(entries[:i], func(other metav1.ManagedFieldsEntry) bool { return sameManager(e, other) })
		if doubled || e.APIVersion != apiVersion || e.FieldsV1 == nil {
			return false
		}
	}
	return true
}

func sameManager(a, b metav1.ManagedFieldsEntry) bool {
	return a.Manager == b.Manager && a.Operation == b.Operation && a.Subresource == b.Subresource
}

func (kv *kindVersion) blankEntry() *entry {
	kv.blankOnce.Do(func() { kv.blank = newEntry(kv, kv.model.empty()) })
	return kv.blank
}

// fieldWrite is all that decides who owns what after a write.
type fieldWrite struct {
	kind *kindVersion
	// entries has the writer too.
	entries       []metav1.ManagedFieldsEntry
	writer        metav1.ManagedFieldsEntry
	before, after side
	// owner is the UID of the object's owner, if it has just one.
	owner string
}

// side is what can be owned of an object.
type side struct {
	// content is shared. Metadata is nil if the write leaves it as it was.
	content, metadata Object
}

func (s side) whole() Object {
	whole := Object{}
	if maps.Copy(whole, s.content); s.metadata != nil {
		whole["metadata"] = s.metadata
	}
	return whole
}

// ownership is the outcome of a fieldWrite.
type ownership struct {
	// fields has each entry's field set, or nil if that is empty. Objects share them.
	fields []*metav1.FieldsV1
	// gained says that the writer set something.
	gained bool
}

func (w fieldWrite) work() (ownership, error) {
	diff, err := w.compare()
	if err != nil {
		return ownership{}, err
	}
	if unowned := w.kind.unowned(w.writer.Subresource); unowned != nil {
		diff.ExcludeFields(unowned)
	}
	set := diff.Modified.Union(diff.Added)
	lost, gained := set.Union(diff.Removed), set.Difference(metadataItself)
	owned := ownership{fields: make([]*metav1.FieldsV1, len(w.entries)), gained: !gained.Empty()}
	for i, e := range w.entries {
		had, err := fieldSet(e.FieldsV1)
		if err != nil {
			return ownership{}, err
		}
		has := had.Difference(lost)
		if sameManager(e, w.writer) {
			has = has.Union(gained)
		}
		switch {
		case has.Empty():
		case has.Equals(had):
			owned.fields[i] = asItWas
		default:
			text, err := has.ToJSON()
			if err != nil {
				return ownership{}, err
			}
			owned.fields[i] = metav1.NewFieldsV1(string(text))
			fieldSets.Add(string(text), has)
		}
	}
	return owned, nil
}

// compare leaves out the top-level fields that are equal, before the costly walk by the schema.
func (w fieldWrite) compare() (*typed.Comparison, error) {
	kind, err := w.kind.mergeType()
	if err != nil {
		return nil, err
	}
	before, after := w.before.whole(), w.after.whole()
	for name, was := range before {
		if is, ok := after[name]; ok && wire.Equal(was, is) {
			delete(before, name)
			delete(after, name)
		}
	}
	var values [2]*typed.TypedValue
	for i, side := range [...]Object{before, after} {
		//nolint:staticcheck // Compare reports what does not fit the schema, so validating first would only repeat it
		values[i] = typed.AsTypedUnvalidated(value.NewValueInterface(side), kind.Schema(), kind.TypeRef())
	}
	return values[0].Compare(values[1])
}

func (kv *kindVersion) mergeType() (*typed.TypedValue, error) {
	if known := kv.knownType.Load(); known != nil {
		return known, nil
	}
	types, err := kv.resourceType.types()
	if err != nil {
		return nil, err
	}
	kind, err := typeOf(types, kv.GroupVersionKind)
	if err == nil {
		kv.knownType.Store(kind)
	}
	return kind, err
}

func fieldSet(fields *metav1.FieldsV1) (*fieldpath.Set, error) {
	text := fields.GetRawString()
	if known, ok := fieldSets.Get(text); ok {
		return known.(*fieldpath.Set), nil
	}
	set := fieldpath.NewSet()
	if err := set.FromJSON(strings.NewReader(text)); err != nil {
		return nil, err
	}
	fieldSets.Add(text, set)
	return set, nil
}
