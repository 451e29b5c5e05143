package apiserver

import (
	"context"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/builtin"
)

type definition = apiextensionsv1.CustomResourceDefinition

// definitionRules are the rules of the kind CustomResourceDefinition.
func definitionRules() builtin.Rules {
	return builtin.Rules{
		// The CRD's own validation checks its name, against its group and plural.
		Name: func(string, bool) []string { return nil },
		Default: func(obj runtime.Object) {
			apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(obj.(*definition))
		},
		Prepare: func(obj, _ runtime.Object, _ builtin.World) error {
			crd := obj.(*definition)
			for _, v := range crd.Spec.Versions {
				if v.Storage && !slices.Contains(crd.Status.StoredVersions, v.Name) {
					crd.Status.StoredVersions = append(crd.Status.StoredVersions, v.Name)
					break
				}
			}
			return nil
		},
		Generation: func(obj, old runtime.Object) bool {
			return !equality.Semantic.DeepEqual(obj.(*definition).Spec, old.(*definition).Spec)
		},
		Validate: func(obj, old runtime.Object) field.ErrorList {
			if old == nil {
				return crdvalidation.ValidateCustomResourceDefinition(context.Background(), internalDefinition(obj))
			}
			return crdvalidation.ValidateCustomResourceDefinitionUpdate(context.Background(), internalDefinition(obj), internalDefinition(old))
		},
		ValidateStatus: func(obj, old runtime.Object) field.ErrorList {
			return crdvalidation.ValidateUpdateCustomResourceDefinitionStatus(context.Background(), internalDefinition(obj), internalDefinition(old))
		},
	}
}

func internalDefinition(obj runtime.Object) *apiextensions.CustomResourceDefinition {
	var internal apiextensions.CustomResourceDefinition
	// The conversion shares memory with its source and then writes to it.
	utilruntime.Must(apiextensionsv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(obj.(*definition).DeepCopy(), &internal, nil))
	return &internal
}
