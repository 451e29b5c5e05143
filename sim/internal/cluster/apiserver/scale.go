package apiserver

import (
	"fmt"
	"math"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// noReplicas stands in a Scale for a custom resource that does not set its replicas.
const noReplicas = math.MinInt32

func (kv *kindVersion) scalePaths() *apiextensionsv1.CustomResourceSubresourceScale {
	if m, ok := kv.model.(*customModel); ok {
		return m.version.Subresources.Scale
	}
	return &apiextensionsv1.CustomResourceSubresourceScale{SpecReplicasPath: ".spec.replicas", StatusReplicasPath: ".status.replicas"}
}

func scaleOf(parent *entry) *autoscalingv1.Scale {
	fields, paths, meta := parent.fields(), parent.kind.scalePaths(), metaOf(parent.object())
	scale := scaleKind().model.empty().(*autoscalingv1.Scale)
	scale.ObjectMeta = metav1.ObjectMeta{
		Name: meta.Name, Namespace: meta.Namespace, UID: meta.UID, ResourceVersion: meta.ResourceVersion, CreationTimestamp: meta.CreationTimestamp,
	}
	wanted, found, _ := unstructured.NestedInt64(fields, splitPath(paths.SpecReplicasPath)...)
	if !found {
		wanted = noReplicas
	}
	present, _, _ := unstructured.NestedInt64(fields, splitPath(paths.StatusReplicasPath)...)
	scale.Spec.Replicas, scale.Status.Replicas = int32(wanted), int32(present)
	if parent.kind.CRD == nil {
		scale.Status.Selector = podSelector(fields)
	} else if paths.LabelSelectorPath != nil {
		scale.Status.Selector, _, _ = unstructured.NestedString(fields, splitPath(*paths.LabelSelectorPath)...)
	}
	return scale
}

// podSelector returns a workload's selector as text. A ReplicationController's is a plain map.
func podSelector(workload Object) string {
	if plain, _, err := unstructured.NestedStringMap(workload, "spec", "selector"); err == nil {
		return labels.Set(plain).String()
	}
	fields, _, _ := unstructured.NestedMap(workload, "spec", "selector")
	var selector metav1.LabelSelector
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &selector); err != nil {
		return ""
	}
	return metav1.FormatLabelSelector(&selector)
}

// shownScale returns the Scale that a client reads.
func shownScale(parent *entry) (*entry, error) {
	scale := scaleOf(parent)
	if scale.Spec.Replicas == noReplicas {
		return nil, apierrors.NewInternalError(fmt.Errorf("the spec replicas field %q does not exist", parent.kind.scalePaths().SpecReplicasPath))
	}
	return newEntry(scaleKind(), scale), nil
}

// editableScale returns the Scale that a write starts from, with the managers of the replicas.
func editableScale(parent *entry) (_ *entry, err error) {
	scale := scaleOf(parent)
	scale.ManagedFields, err = scaleManagers(parent).ToSubresource()
	return newEntry(scaleKind(), scale), err
}

// scaled returns the parent with the replicas of a Scale.
func scaled(parent *entry, sent object) (object, error) {
	scale, kv := sent.(*autoscalingv1.Scale), parent.kind
	path := kv.scalePaths().SpecReplicasPath
	if kv.CRD == nil {
		errs := apivalidation.ValidateNonnegativeField(int64(scale.Spec.Replicas), field.NewPath("spec", "replicas"))
		if err := invalid(scaleKind().GroupKind(), scale.Name, errs); err != nil {
			return nil, err
		}
	} else if scale.Spec.Replicas == noReplicas {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the spec replicas field %q cannot be empty", path))
	}
	fields := runtime.DeepCopyJSON(bareMap(parent.object()))
	if err := unstructured.SetNestedField(fields, int64(scale.Spec.Replicas), splitPath(path)...); err != nil {
		return nil, err
	}
	obj, err := kv.model.fromMap(fields)
	if err != nil {
		return nil, err
	}
	if scale.ResourceVersion != "" {
		obj.SetResourceVersion(scale.ResourceVersion)
	}
	managed, err := scaleManagers(parent).ToParent(scale.ManagedFields)
	obj.SetManagedFields(managed)
	return obj, err
}

func scaleManagers(parent *entry) *managedfields.ScaleHandler {
	paths := managedfields.ResourcePathMappings{}
	for _, kv := range parent.kind.resourceType.served {
		var path fieldpath.Path
		if kv.Scale {
			for _, name := range splitPath(kv.scalePaths().SpecReplicasPath) {
				path = append(path, fieldpath.PathElement{FieldName: &name})
			}
		}
		paths[kv.GroupVersion().String()] = path
	}
	return managedfields.NewScaleHandler(parent.object().GetManagedFields(), parent.kind.GroupVersion(), paths)
}
