package catalog

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Fields describes a whole object of the kind, metadata included. The result
// is shared, and must not be modified.
func (k *Kind) Fields() *Field {
	if k.CRD == nil {
		return fieldsOfType(Scheme().AllKnownTypes()[k.GroupVersionKind])
	}
	return k.schemaFields()
}

var (
	typeFieldsLock sync.Mutex
	// typeFields starts with the types whose JSON form is not what their Go form suggests.
	typeFields = map[reflect.Type]*Field{
		reflect.TypeFor[[]byte]():             {Shape: String},
		reflect.TypeFor[metav1.Time]():        {Shape: String},
		reflect.TypeFor[metav1.MicroTime]():   {Shape: String},
		reflect.TypeFor[metav1.Duration]():    {Shape: String},
		reflect.TypeFor[resource.Quantity]():  {Shape: Scalar},
		reflect.TypeFor[intstr.IntOrString](): {Shape: Scalar},
	}
)

func fieldsOfType(t reflect.Type) *Field {
	typeFieldsLock.Lock()
	defer typeFieldsLock.Unlock()
	return describe(t)
}

func describe(t reflect.Type) *Field {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if f, ok := typeFields[t]; ok {
		return f
	}
	f := &Field{}
	typeFields[t] = f // before the members, which may lead back here
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()) {
		return f
	}
	switch t.Kind() {
	case reflect.Struct:
		f.Shape, f.Fields = Struct, map[string]*Field{}
		for member := range t.Fields() {
			name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
			if name == "" && member.Anonymous {
				maps.Copy(f.Fields, describe(member.Type).Fields)
			} else if name != "" && name != "-" {
				f.Fields[name] = describe(member.Type)
			}
		}
	case reflect.Map:
		f.Shape, f.Elem = Map, describe(t.Elem())
	case reflect.Slice:
		f.Shape, f.Elem = List, describe(t.Elem())
	case reflect.String:
		f.Shape = String
	case reflect.Bool:
		f.Shape = Boolean
	case reflect.Int, reflect.Int32, reflect.Int64:
		f.Shape = Integer
	case reflect.Float64:
		f.Shape = Number
	}
	return f
}

var scalarShapes = map[string]Shape{"string": String, "integer": Integer, "number": Number, "boolean": Boolean}

// fieldsOfSchema describes a CRD's schema. An object that keeps unknown fields
// is Open, even if it also declares some.
func fieldsOfSchema(s *apiextensionsv1.JSONSchemaProps, root bool) *Field {
	switch {
	case s == nil:
		return &Field{}
	case s.XIntOrString:
		return &Field{Shape: Scalar}
	case s.Type == "array" && s.Items != nil:
		return &Field{Shape: List, Elem: fieldsOfSchema(s.Items.Schema, false)}
	case s.Type != "object":
		return &Field{Shape: scalarShapes[s.Type]}
	case s.XPreserveUnknownFields != nil && *s.XPreserveUnknownFields:
		return &Field{}
	case s.AdditionalProperties != nil && len(s.Properties) == 0:
		return &Field{Shape: Map, Elem: fieldsOfSchema(s.AdditionalProperties.Schema, false)}
	}
	f := &Field{Shape: Struct, Fields: map[string]*Field{}}
	for name, property := range s.Properties {
		f.Fields[name] = fieldsOfSchema(&property, false)
	}
	if root || s.XEmbeddedResource {
		maps.Copy(f.Fields, fieldsOfType(reflect.TypeFor[metav1.PartialObjectMetadata]()).Fields)
	}
	return f
}
