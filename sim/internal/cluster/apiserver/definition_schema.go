package apiserver

import (
	"bytes"
	"crypto/sha256"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/utils/lru"

	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// Nearly all of a CRD is its schemas, which may have megabytes, while most writes to it
// change something else, such as a caBundle. This file spares those writes the schemas.

// encoded returns protobuf, which is equal for values that are semantically equal, and far quicker to compare.
func encoded(m message) []byte {
	data, err := m.Marshal()
	utilruntime.Must(err)
	return data
}

func sameSpec(a, b *definition) bool { return bytes.Equal(encoded(&a.Spec), encoded(&b.Spec)) }

// withoutCheckedSchemas returns the two sides of an update for validation. If their versions are the
// same, the schemas passed when they were stored, and give way to one that is quick to check.
func withoutCheckedSchemas(crd, old *definition) (*definition, *definition) {
	same := slices.EqualFunc(crd.Spec.Versions, old.Spec.Versions, func(a, b apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return bytes.Equal(encoded(&a), encoded(&b))
	})
	if !same || crd.Spec.PreserveUnknownFields || old.Spec.PreserveUnknownFields { // that field narrows what a schema may say
		return crd, old
	}
	versions := slices.Clone(crd.Spec.Versions)
	for i := range versions {
		versions[i].Schema = &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}}
		versions[i].SelectableFields = nil // they name fields of the schema
	}
	return withVersions(crd, versions), withVersions(old, versions)
}

func withVersions(crd *definition, versions []apiextensionsv1.CustomResourceDefinitionVersion) *definition {
	other := *crd
	other.Spec.Versions = versions
	return &other
}

// schemaMaps has schemas as maps, by their digest. They are never modified.
var schemaMaps = lru.New(256)

// definitionContent is the content of a CRD, which shares its schemas with all that have the same.
func definitionContent(crd *definition) Object {
	bare := slices.Clone(crd.Spec.Versions)
	for i := range bare {
		bare[i].Schema = nil
	}
	content := wire.Members(withVersions(crd, bare), nil, head...)
	for i, version := range crd.Spec.Versions {
		if version.Schema == nil {
			continue
		}
		key := sha256.Sum256(encoded(version.Schema))
		schema, known := schemaMaps.Get(key)
		if !known {
			schema = toMap(version.Schema)
			schemaMaps.Add(key, schema)
		}
		content["spec"].(Object)["versions"].([]any)[i].(Object)["schema"] = schema
	}
	return content
}
