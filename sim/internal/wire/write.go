package wire

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
)

var printers = sync.Pool{New: func() any { return new(printer) }}

// Marshal is encoding/json's, for API types and decoded JSON, which always encode.
func Marshal(value any) []byte {
	if !shortcut.On() {
		return printer(nil).byLibrary(value)
	}
	return printed(func(p printer) printer { return p.value(value) })
}

func printed(print func(printer) printer) []byte {
	buffer := printers.Get().(*printer)
	defer printers.Put(buffer)
	*buffer = print((*buffer)[:0])
	return slices.Clone(*buffer)
}

// Write is Marshal of a map with an object's type, metadata and content.
func Write(kind metav1.TypeMeta, meta *metav1.ObjectMeta, content map[string]any) []byte {
	if !shortcut.On() {
		whole := map[string]any{"apiVersion": kind.APIVersion, "kind": kind.Kind, "metadata": meta}
		maps.Copy(whole, content)
		return Marshal(whole)
	}
	return printed(func(p printer) printer { return p.object(kind, meta, content) })
}

func (p printer) object(kind metav1.TypeMeta, meta *metav1.ObjectMeta, content map[string]any) printer {
	p = p.raw("{")
	var names [16]string
	for _, name := range sortedKeys(append(names[:0], "apiVersion", "kind", "metadata"), content) {
		switch p = p.key(name); name {
		case "apiVersion":
			p = p.text(kind.APIVersion)
		case "kind":
			p = p.text(kind.Kind)
		case "metadata":
			p = p.metadata(meta)
		default:
			p = p.value(content[name])
		}
	}
	return p.raw("}")
}

func sortedKeys[T any](keys []string, members map[string]T) []string {
	for key := range members {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

// printer is JSON so far.
type printer []byte

func (p printer) raw(text string) printer { return append(p, text...) }

// item begins a member or an item.
func (p printer) item() printer {
	if last := p[len(p)-1]; last == '{' || last == '[' {
		return p
	}
	return append(p, ',')
}

func (p printer) key(name string) printer { return append(p.item().text(name), ':') }

func (p printer) byLibrary(value any) printer {
	data, err := json.Marshal(value)
	utilruntime.Must(err)
	return append(p, data...)
}

func anyRespelled(data []byte) bool {
	var all uint8
	for _, c := range data {
		all |= traits[c]
	}
	return all&respelled != 0
}

func (p printer) text(text string) printer {
	for i := range len(text) {
		if traits[text[i]] != 0 {
			return p.byLibrary(text)
		}
	}
	return append(append(append(p, '"'), text...), '"')
}

func (p printer) value(value any) printer {
	switch v := value.(type) {
	case nil:
		return p.raw("null")
	case string:
		return p.text(v)
	case int64:
		return strconv.AppendInt(p, v, 10)
	case bool:
		return strconv.AppendBool(p, v)
	case map[string]any:
		if v != nil {
			return writeMap(p, v, printer.value)
		}
	case []any:
		if v != nil {
			return writeList(p, v, printer.value)
		}
	}
	return writerFor(reflect.TypeOf(value))()(p, reflect.ValueOf(value))
}

func writeMap[T any](p printer, members map[string]T, write func(printer, T) printer) printer {
	p = p.raw("{")
	var keys [16]string
	for _, key := range sortedKeys(keys[:0], members) {
		p = write(p.key(key), members[key])
	}
	return p.raw("}")
}

func writeList[T any](p printer, items []T, write func(printer, T) printer) printer {
	p = p.raw("[")
	for _, item := range items {
		p = write(p.item(), item)
	}
	return p.raw("]")
}

// given leaves an empty text out.
func (p printer) given(name, text string) printer {
	if text == "" {
		return p
	}
	return p.key(name).text(text)
}

func (p printer) time(name string, t *metav1.Time) printer {
	if t == nil {
		return p
	}
	return p.key(name).timestamp(t)
}

func (p printer) timestamp(t *metav1.Time) printer {
	if t.IsZero() {
		return p.raw("null")
	}
	return append(t.UTC().AppendFormat(p.raw(`"`), time.RFC3339), '"')
}

func (p printer) metadata(meta *metav1.ObjectMeta) printer {
	p = p.raw("{").given("name", meta.Name).given("generateName", meta.GenerateName).given("namespace", meta.Namespace).
		given("selfLink", meta.GetSelfLink()).given("uid", string(meta.UID)).given("resourceVersion", meta.ResourceVersion)
	if meta.Generation != 0 {
		p = strconv.AppendInt(p.key("generation"), meta.Generation, 10)
	}
	if !meta.CreationTimestamp.IsZero() {
		p = p.time("creationTimestamp", &meta.CreationTimestamp)
	}
	if p = p.time("deletionTimestamp", meta.DeletionTimestamp); meta.DeletionGracePeriodSeconds != nil {
		p = strconv.AppendInt(p.key("deletionGracePeriodSeconds"), *meta.DeletionGracePeriodSeconds, 10)
	}
	if len(meta.Labels) > 0 {
		p = writeMap(p.key("labels"), meta.Labels, printer.text)
	}
	if len(meta.Annotations) > 0 {
		p = writeMap(p.key("annotations"), meta.Annotations, printer.text)
	}
	if len(meta.OwnerReferences) > 0 {
		p = writeList(p.key("ownerReferences"), meta.OwnerReferences, printer.owner)
	}
	if len(meta.Finalizers) > 0 {
		p = writeList(p.key("finalizers"), meta.Finalizers, printer.text)
	}
	if len(meta.ManagedFields) > 0 {
		p = writeList(p.key("managedFields"), meta.ManagedFields, printer.manager)
	}
	return p.raw("}")
}

func (p printer) owner(owner metav1.OwnerReference) printer {
	p = p.raw("{").key("apiVersion").text(owner.APIVersion).key("kind").text(owner.Kind).key("name").text(owner.Name).key("uid").text(string(owner.UID))
	if owner.Controller != nil {
		p = strconv.AppendBool(p.key("controller"), *owner.Controller)
	}
	if owner.BlockOwnerDeletion != nil {
		p = strconv.AppendBool(p.key("blockOwnerDeletion"), *owner.BlockOwnerDeletion)
	}
	return p.raw("}")
}

func (p printer) manager(entry metav1.ManagedFieldsEntry) printer {
	p = p.raw("{").given("manager", entry.Manager).given("operation", string(entry.Operation)).given("apiVersion", entry.APIVersion).
		time("time", entry.Time).given("fieldsType", entry.FieldsType)
	if entry.FieldsV1 != nil {
		p = p.key("fieldsV1").fieldSet(entry.FieldsV1)
	}
	return p.given("subresource", entry.Subresource).raw("}")
}

func (p printer) fieldSet(fields *metav1.FieldsV1) printer {
	s := scanner{data: fields.GetRawBytes()}
	if s.skipFieldSet(); !s.finished() || anyRespelled(s.data) {
		return p.byLibrary(fields)
	}
	return append(p, s.data...)
}
