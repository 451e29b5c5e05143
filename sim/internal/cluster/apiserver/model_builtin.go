package apiserver

import (
	"bytes"
	"context"
	"reflect"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/builtin"
	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// builtinModel works on a built-in kind's Go type.
type builtinModel struct{ *kindVersion }

// message is the generated protobuf code that every built-in type has.
type message interface {
	wire.Message
	Marshal() ([]byte, error)
}

func newBuiltinResourceType(kind *catalog.Kind) *resourceType {
	rt := &resourceType{resource: kind.GroupResource(), compile: func() error { return nil }}
	rt.storage = rt.addBuiltin(kind)
	rt.types = sync.OnceValues(rt.builtinTypes)
	return rt
}

func (rt *resourceType) addBuiltin(kind *catalog.Kind) *kindVersion {
	added := &kindVersion{Kind: kind, resourceType: rt, rules: builtin.For(kind.GroupKind())}
	if kind.GroupResource() == definitions {
		added.rules = definitionRules()
	}
	added.model = builtinModel{added}
	rt.served = append(rt.served, added)
	return added
}

// payloadKind is for a kind that is only ever the body of a subresource.
func payloadKind(apiVersion, kind string) func() *kindVersion {
	return sync.OnceValue(func() *kindVersion {
		return newBuiltinResourceType(&catalog.Kind{GroupVersionKind: schema.FromAPIVersionAndKind(apiVersion, kind), Namespaced: true}).storage
	})
}

func (m builtinModel) empty() object {
	obj, err := catalog.Scheme().New(m.GroupVersionKind)
	utilruntime.Must(err)
	obj.GetObjectKind().SetGroupVersionKind(m.GroupVersionKind)
	return obj.(object)
}

func (m builtinModel) decode(data []byte) (object, []error, error) {
	if obj := reflect.New(catalog.Scheme().AllKnownTypes()[m.GroupVersionKind]).Interface().(object); wire.Fill(data, obj) &&
		obj.GetObjectKind().GroupVersionKind() == m.GroupVersionKind {
		return obj, nil, nil
	}
	obj := m.empty()
	strict, err := kjson.UnmarshalStrict(data, obj)
	return obj, strict, err
}

func (m builtinModel) fromMap(fields Object) (object, error) {
	obj := m.empty()
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, obj)
	obj.GetObjectKind().SetGroupVersionKind(m.GroupVersionKind)
	return obj, err
}

func (m builtinModel) setDefaults(obj object) {
	if m.rules.Default != nil {
		m.rules.Default(obj)
	}
}

func (m builtinModel) prepare(obj, old object, subresource string, w builtin.Cluster) error {
	switch subresource {
	case "status":
		if keepSpec(obj, old); m.rules.PrepareStatus != nil {
			m.rules.PrepareStatus(obj, old)
		}
		return nil
	case "finalize":
		keep(obj, old, "Status")
		return nil
	}
	if m.Status && old != nil {
		keep(obj, deepCopy(old), "Status")
	} else if _, node := obj.(*corev1.Node); m.Status && !node { // a kubelet registers its Node with a status
		keep(obj, m.empty(), "Status")
	}
	if m.rules.Prepare != nil {
		if err := m.rules.Prepare(obj, old, w); err != nil {
			return err
		}
	}
	if m.rules.Generation != nil && old == nil {
		obj.SetGeneration(1)
	} else if m.rules.Generation != nil && m.rules.Generation(obj, old) {
		obj.SetGeneration(old.GetGeneration() + 1)
	}
	return nil
}

// keep sets one top-level field of obj to what it is in from.
func keep(obj, from object, name string) {
	reflect.ValueOf(obj).Elem().FieldByName(name).Set(reflect.ValueOf(from).Elem().FieldByName(name))
}

// keepSpec undoes what a write to the status may not change. Unlike a custom
// resource, most built-in kinds let it change their labels and annotations.
func keepSpec(obj, old object) {
	keep(obj, old, "Spec")
	switch obj.GetObjectKind().GroupVersionKind().Kind {
	case "APIService", "ResourceClaim", "ServiceCIDR":
		obj.SetLabels(old.GetLabels())
		obj.SetAnnotations(old.GetAnnotations())
		obj.SetFinalizers(old.GetFinalizers())
		obj.SetOwnerReferences(old.GetOwnerReferences())
	case "Deployment":
		obj.SetLabels(old.GetLabels())
	case "Pod":
		obj.SetDeletionTimestamp(nil)
		obj.SetOwnerReferences(old.GetOwnerReferences())
		if pod := obj.(*corev1.Pod); pod.Status.QOSClass == "" {
			pod.Status.QOSClass = old.(*corev1.Pod).Status.QOSClass
		}
	}
}

func (m builtinModel) validate(_ context.Context, obj, old object, subresource string, errs field.ErrorList) field.ErrorList {
	check := m.rules.Validate
	switch subresource {
	case "status":
		check = m.rules.ValidateStatus
	case "finalize":
		check = nil
	}
	if check == nil {
		return errs
	}
	return append(errs, check(obj, old)...)
}

// settle goes through protobuf, as real storage does: times lose their
// fractions, empty maps and lists vanish, and defaults apply once more.
func (m builtinModel) settle(obj object) (object, string) {
	settled := m.empty()
	wire.WithMessage(obj.(message), func(data []byte) { utilruntime.Must(settled.(message).Unmarshal(data)) })
	m.setDefaults(settled)
	return settled, ""
}

func (builtinModel) same(a, b object) bool { return sameMessage(a.(message), b.(message)) }

func sameMessage(a, b message) (same bool) {
	if a.Size() == b.Size() {
		wire.WithMessage(a, func(left []byte) {
			wire.WithMessage(b, func(right []byte) { same = bytes.Equal(left, right) })
		})
	}
	return same
}

func toProtobuf(obj runtime.Object) []byte {
	data, err := obj.(message).Marshal()
	utilruntime.Must(err)
	return data
}
