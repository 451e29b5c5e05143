package wire

import (
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kjson "sigs.k8s.io/json"

	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
)

// Unmarshal decodes any JSON as Kubernetes does, with integers as int64.
func Unmarshal(data []byte, into *any) error {
	if s := (&scanner{data: data}); shortcut.On() {
		if value := s.value(); s.finished() {
			*into = value
			return nil
		}
	}
	return kjson.UnmarshalCaseSensitivePreserveInts(data, into)
}

// Read decodes an object, and returns what it has beside its type and metadata.
// It is not ok, and leaves those two spoiled, if a strict decoder might object.
func Read(data []byte, kind *metav1.TypeMeta, meta *metav1.ObjectMeta) (content map[string]any, ok bool) {
	if !shortcut.On() {
		return nil, false
	}
	s := &scanner{data: data}
	content = map[string]any{}
	var seen keys
	for more := s.open('{', '}'); more; more = s.next('}') {
		switch key := s.key(); string(key) {
		case "apiVersion":
			kind.APIVersion = seen.note(s, key).common()
		case "kind":
			kind.Kind = seen.note(s, key).common()
		case "metadata":
			seen.note(s, key).metadata(meta)
		default:
			if _, doubled := content[string(key)]; doubled {
				s.fail()
			}
			content[common(key)] = s.value()
		}
	}
	return content, s.finished()
}

// keys has a bit for each key that an object has used. No two of one of these structs share it.
type keys uint64

// note fails the scanner if the key has come before.
func (k *keys) note(s *scanner, key []byte) *scanner {
	var bit keys = 1
	if len(key) > 0 {
		bit <<= (len(key) + 3*int(key[0])) % 64
	}
	if *k&bit != 0 {
		s.fail()
	}
	*k |= bit
	return s
}

func (k *keys) next(s *scanner) []byte {
	key := s.key()
	k.note(s, key)
	return key
}

// typeMeta reads the two members with which an object begins.
func (s *scanner) typeMeta() (kind metav1.TypeMeta) {
	switch {
	case s.word(`{"apiVersion":`):
		if kind.APIVersion = s.common(); s.word(`,"kind":`) {
			kind.Kind = s.common()
		}
	case s.word(`{"kind":`):
		if kind.Kind = s.common(); s.word(`,"apiVersion":`) {
			kind.APIVersion = s.common()
		}
	}
	if kind.APIVersion == "" || kind.Kind == "" {
		s.fail()
	}
	return kind
}

func (s *scanner) metadata(meta *metav1.ObjectMeta) {
	var seen keys
	for more := s.open('{', '}'); more; more = s.next('}') {
		switch string(seen.next(s)) {
		case "name":
			meta.Name = s.text()
		case "generateName":
			meta.GenerateName = s.common()
		case "namespace":
			meta.Namespace = s.common()
		case "selfLink":
			meta.SetSelfLink(s.text())
		case "uid":
			meta.UID = types.UID(s.text())
		case "resourceVersion":
			meta.ResourceVersion = s.text()
		case "generation":
			meta.Generation = s.integer()
		case "creationTimestamp":
			meta.CreationTimestamp = s.time()
		case "deletionTimestamp":
			meta.DeletionTimestamp = new(s.time())
		case "deletionGracePeriodSeconds":
			meta.DeletionGracePeriodSeconds = new(s.integer())
		case "labels":
			meta.Labels = readMap(s, (*scanner).common)
		case "annotations":
			meta.Annotations = readMap(s, (*scanner).common)
		case "ownerReferences":
			meta.OwnerReferences = readList(s, (*scanner).owner)
		case "finalizers":
			meta.Finalizers = readList(s, (*scanner).common)
		case "managedFields":
			meta.ManagedFields = readList(s, (*scanner).manager)
		default:
			s.fail()
		}
	}
}

func (s *scanner) owner() (owner metav1.OwnerReference) {
	var seen keys
	for more := s.open('{', '}'); more; more = s.next('}') {
		switch string(seen.next(s)) {
		case "apiVersion":
			owner.APIVersion = s.common()
		case "kind":
			owner.Kind = s.common()
		case "name":
			owner.Name = s.text()
		case "uid":
			owner.UID = types.UID(s.text())
		case "controller":
			owner.Controller = new(s.boolean())
		case "blockOwnerDeletion":
			owner.BlockOwnerDeletion = new(s.boolean())
		default:
			s.fail()
		}
	}
	return owner
}

func (s *scanner) manager() (entry metav1.ManagedFieldsEntry) {
	var seen keys
	for more := s.open('{', '}'); more; more = s.next('}') {
		switch string(seen.next(s)) {
		case "manager":
			entry.Manager = s.common()
		case "operation":
			entry.Operation = metav1.ManagedFieldsOperationType(s.usually("Update"))
		case "apiVersion":
			entry.APIVersion = s.common()
		case "time":
			entry.Time = new(s.time())
		case "fieldsType":
			entry.FieldsType = s.usually("FieldsV1")
		case "fieldsV1":
			start := s.at
			s.skipFieldSet()
			entry.FieldsV1 = &metav1.FieldsV1{}
			entry.FieldsV1.SetRawBytes(s.data[start:s.at])
		case "subresource":
			entry.Subresource = s.usually("status")
		default:
			s.fail()
		}
	}
	return entry
}

// usually is text, with no copy made of the usual one.
func (s *scanner) usually(usual string) string {
	if text := s.unquoted(); string(text) != usual {
		return string(text)
	}
	return usual
}

func (s *scanner) time() metav1.Time {
	parsed, err := time.Parse(time.RFC3339, string(s.unquoted()))
	if err != nil {
		s.fail()
	}
	return metav1.NewTime(parsed.Local())
}

// skipFieldSet takes objects that hold nothing but objects.
func (s *scanner) skipFieldSet() {
	for more := s.open('{', '}'); more; more = s.next('}') {
		if key, plain := s.literal(); !plain && !onlyQuotesEscaped(key) && !json.Valid(key) {
			s.fail()
		}
		s.need(':')
		s.skipFieldSet()
	}
}
