package catalog

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
)

// CRDs returns the CustomResourceDefinitions among docs, defaulted, without
// exact repeats. Of a kustomize patch, which has no names of its own, only the
// conversion counts.
func CRDs(docs []manifest.Document) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	var crds []*apiextensionsv1.CustomResourceDefinition
	var patches []manifest.Document
	first := map[string]manifest.Document{}
	for _, doc := range docs {
		if doc.Object["kind"] != "CustomResourceDefinition" {
			continue
		}
		if spec, _ := doc.Object["spec"].(map[string]any); spec["names"] == nil && (spec["group"] == nil || spec["versions"] == nil) {
			patches = append(patches, doc)
			continue
		}
		if want := apiextensionsv1.SchemeGroupVersion.String(); doc.Object["apiVersion"] != want {
			return nil, doc.Pos.Errorf("this CustomResourceDefinition is %v, and Kubernetes serves only %s", doc.Object["apiVersion"], want)
		}
		crd := &apiextensionsv1.CustomResourceDefinition{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(doc.Object, crd); err != nil {
			return nil, doc.Pos.Errorf("cannot read this CustomResourceDefinition: %w", err)
		}
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
		if err := checkServable(crd); err != nil {
			return nil, doc.Pos.Errorf("CustomResourceDefinition %q: %w", crd.Name, err)
		}
		if earlier, repeated := first[crd.Name]; repeated {
			if !reflect.DeepEqual(earlier.Object["spec"], doc.Object["spec"]) {
				return nil, doc.Pos.Errorf("CustomResourceDefinition %q differs from the one at %s", crd.Name, earlier.Pos)
			}
			continue
		}
		first[crd.Name] = doc
		crds = append(crds, crd)
	}
	return crds, patchConversions(crds, patches)
}

// patchConversions applies the patches by which kubebuilder turns a conversion
// webhook on. Older projects have one for every kind, unused while it has one version.
func patchConversions(crds []*apiextensionsv1.CustomResourceDefinition, patches []manifest.Document) error {
	for _, doc := range patches {
		var patch apiextensionsv1.CustomResourceDefinition
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(doc.Object, &patch); err != nil {
			return doc.Pos.Errorf("cannot read this patch of a CustomResourceDefinition: %w", err)
		}
		for _, crd := range crds {
			if crd.Name == patch.Name && patch.Spec.Conversion != nil && len(crd.Spec.Versions) > 1 {
				crd.Spec.Conversion = patch.Spec.Conversion
				apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
			}
		}
	}
	return nil
}

// checkServable finds what would leave a CRD without a name, a scope or a schema.
func checkServable(crd *apiextensionsv1.CustomResourceDefinition) error {
	spec, stored := crd.Spec, 0
	for _, v := range spec.Versions {
		if v.Schema == nil || v.Schema.OpenAPIV3Schema == nil {
			return fmt.Errorf("version %q has no schema.openAPIV3Schema", v.Name)
		}
		if v.Storage {
			stored++
		}
	}
	switch {
	case spec.Group == "" || spec.Names.Kind == "" || spec.Names.Plural == "":
		return errors.New("spec.group, spec.names.kind and spec.names.plural are required")
	case crd.Name != spec.Names.Plural+"."+spec.Group:
		return fmt.Errorf("its name must be %q", spec.Names.Plural+"."+spec.Group)
	case !slices.Contains([]apiextensionsv1.ResourceScope{apiextensionsv1.NamespaceScoped, apiextensionsv1.ClusterScoped}, spec.Scope):
		return errors.New("spec.scope must be Namespaced or Cluster")
	case stored != 1:
		return errors.New("exactly one of spec.versions must have storage: true")
	}
	return nil
}
