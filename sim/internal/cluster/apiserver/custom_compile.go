package apiserver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/utils/lru"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/builtin"
)

// customResourceTypes saves each run of a process from compiling the same CRDs again.
var customResourceTypes = lru.New(1024)

// customResourceType returns the kind that a CRD defines. Equal keys must mean equal CRDs.
func customResourceType(key any, crd *apiextensionsv1.CustomResourceDefinition) *resourceType {
	if known, ok := customResourceTypes.Get(key); ok {
		return known.(*resourceType)
	}
	rt := &resourceType{resource: schema.GroupResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural}, crd: crd}
	for _, kind := range catalog.KindsOf(crd) {
		rt.served = append(rt.served, rt.newCustom(kind))
	}
	for _, v := range crd.Spec.Versions {
		if v.Storage || rt.storage == nil {
			rt.storage = rt.customVersion(v)
		}
	}
	rt.compile = sync.OnceValue(rt.compileCustom)
	rt.types = sync.OnceValues(rt.customTypes)
	customResourceTypes.Add(key, rt)
	return rt
}

// customVersion returns a version, which is made anew if it is not served.
func (rt *resourceType) customVersion(v apiextensionsv1.CustomResourceDefinitionVersion) *kindVersion {
	if served := rt.version(schema.GroupVersion{Group: rt.resource.Group, Version: v.Name}); served != nil {
		return served
	}
	alone := *rt.crd
	v.Served = true
	alone.Spec.Versions = []apiextensionsv1.CustomResourceDefinitionVersion{v}
	return rt.newCustom(catalog.KindsOf(&alone)[0])
}

func (rt *resourceType) newCustom(kind *catalog.Kind) *kindVersion {
	versions := rt.crd.Spec.Versions
	version := &versions[slices.IndexFunc(versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == kind.Version })]
	added := &kindVersion{Kind: kind, resourceType: rt, rules: builtin.Rules{Name: apivalidation.NameIsDNSSubdomain}}
	added.model = &customModel{kindVersion: added, version: version}
	added.rules.Fields = func(obj Object) fields.Set {
		set := fields.Set{}
		for _, selectable := range version.SelectableFields {
			name := strings.TrimPrefix(selectable.JSONPath, ".")
			set[name] = ""
			if value, _, _ := unstructured.NestedFieldNoCopy(obj, splitPath(name)...); value != nil {
				set[name] = fmt.Sprint(value)
			}
		}
		return set
	}
	return added
}

// splitPath splits one of a CRD's simple JSON paths, such as ".spec.replicas".
func splitPath(path string) []string { return strings.Split(strings.TrimPrefix(path, "."), ".") }

// versions returns the served versions and the stored one.
func (rt *resourceType) versions() []*kindVersion {
	if slices.Contains(rt.served, rt.storage) {
		return rt.served
	}
	return append(slices.Clone(rt.served), rt.storage)
}

func (rt *resourceType) compileCustom() error {
	// A CRD given at the start has passed no server, and a run against one that
	// no cluster would take proves nothing.
	if rt.crd.UID == "" {
		crd := internalDefinition(rt.crd)
		crd.Status = apiextensions.CustomResourceDefinitionStatus{StoredVersions: []string{rt.storage.Version}}
		if errs := crdvalidation.ValidateCustomResourceDefinition(context.Background(), crd); len(errs) > 0 {
			return unmodelled("the CRD %s, which a real server refuses: %v", rt.crd.Name, sorted(errs).ToAggregate())
		}
	}
	for _, version := range rt.versions() {
		if err := version.model.(*customModel).compile(); err != nil {
			return unmodelled("the schema of the CRD %s: %v", rt.crd.Name, err)
		}
	}
	return nil
}

func (m *customModel) compile() (err error) {
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(m.version.Schema.OpenAPIV3Schema, &props, nil); err != nil {
		return err
	}
	if m.structural, err = structuralschema.NewStructural(&props); err != nil {
		return err
	}
	if err := defaulting.PruneDefaults(m.structural); err != nil {
		return err
	}
	(&structuralschema.Visitor{Structural: func(s *structuralschema.Structural) (changed bool) {
		m.hasDefaults = m.hasDefaults || s.Default.Object != nil
		m.hasEmbedded = m.hasEmbedded || s.XEmbeddedResource
		return false
	}}).Visit(m.structural)
	m.keyedLists = findKeyedLists(m.structural)
	if m.validator, err = newSchemaValidator(&props); err != nil {
		return err
	}
	if status, ok := props.Properties["status"]; ok {
		if m.statusValidator, err = newSchemaValidator(&status); err != nil {
			return err
		}
	}
	m.celValidator = cel.NewValidator(m.structural, true, celconfig.PerCallLimit)
	return nil
}
