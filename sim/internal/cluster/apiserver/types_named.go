package apiserver

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// namedTypes gives each struct in a CRD's merge types a name. At every field, a merge
// compares the field's type with itself, down to the next name, and a CRD has none.
type namedTypes struct {
	managedfields.TypeConverter
	kinds map[schema.GroupVersionKind]typed.ParseableType
}

func withNamedTypes(types managedfields.TypeConverter, forms []*form) (managedfields.TypeConverter, error) {
	named, all := namedTypes{types, map[schema.GroupVersionKind]typed.ParseableType{}}, &typeNamer{}
	for i, f := range forms {
		kind, err := typeOf(types, f.GroupVersionKind)
		if err != nil {
			return nil, err
		}
		if i == 0 { // they share one schema
			for _, given := range kind.Schema().Types {
				all.add(given.Name, given.Atom)
			}
		}
		named.kinds[f.GroupVersionKind] = typed.ParseableType{Schema: &all.Schema, TypeRef: kind.TypeRef()}
	}
	return named, nil
}

func (n namedTypes) ObjectToTyped(obj runtime.Object, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	if kind, ok := n.kinds[obj.GetObjectKind().GroupVersionKind()]; ok {
		return kind.FromUnstructured(obj.(*unstructured.Unstructured).Object, options...)
	}
	return n.TypeConverter.ObjectToTyped(obj, options...)
}

type typeNamer struct {
	smdschema.Schema
	made int
}

func (n *typeNamer) add(name string, atom smdschema.Atom) {
	atom = n.within(atom)
	n.Types = append(n.Types, smdschema.TypeDef{Name: name, Atom: atom})
}

func (n *typeNamer) within(atom smdschema.Atom) smdschema.Atom {
	if atom.List != nil {
		atom.List = new(*atom.List)
		atom.List.ElementType = n.refer(atom.List.ElementType)
	}
	if m := atom.Map; m != nil {
		atom.Map = &smdschema.Map{Fields: slices.Clone(m.Fields), Unions: m.Unions, ElementType: n.refer(m.ElementType), ElementRelationship: m.ElementRelationship}
		for i, field := range m.Fields {
			atom.Map.Fields[i].Type = n.refer(field.Type)
		}
	}
	return atom
}

func (n *typeNamer) refer(ref smdschema.TypeRef) smdschema.TypeRef {
	if ref.Inlined.Map == nil || len(ref.Inlined.Fields) == 0 {
		ref.Inlined = n.within(ref.Inlined)
		return ref
	}
	n.made++
	name := fmt.Sprint("struct ", n.made)
	n.add(name, ref.Inlined)
	ref.NamedType, ref.Inlined = &name, smdschema.Atom{}
	return ref
}
