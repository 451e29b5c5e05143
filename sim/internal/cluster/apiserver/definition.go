package apiserver

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/builtin"
)

// settleDefinitions does at once what a real server's own controllers do soon
// after a CRD is written: they establish it, serve it, and clean up after it.
func settleDefinitions(p *pipeline) error {
	for _, name := range p.notifier.unsettled {
		if err := settleDefinition(p, name); err != nil {
			return err
		}
	}
	return nil
}

func settleDefinition(p *pipeline, name string) error {
	gr := schema.ParseGroupResource(name)
	stored := p.store.get(definitions, "", name)
	if stored == nil {
		p.store.serveCustom(gr, nil)
		return nil
	}
	crd := stored.object().(*definition)
	if crd.DeletionTimestamp != nil {
		return cleanUpDefinition(p, gr, name)
	}
	if served := p.store.customs[gr]; served != nil && sameSpec(served.crd, crd) {
		return nil
	}
	for _, other := range p.store.resourceTypes() {
		if other.resource.Group == gr.Group && (other.crd == nil && other.resource == gr || other.resource != gr && other.storage.Kind.Kind == crd.Spec.Names.Kind) {
			return unmodelled("the CRD %s, whose names are taken by %s", name, other.resource)
		}
	}
	p.store.serveCustom(gr, customResourceType(string(encoded(&crd.Spec)), crd))
	crd = crd.DeepCopy()
	establish(crd)
	return p.writeStatus(stored, crd)
}

func establish(crd *definition) {
	crd.Status.AcceptedNames = crd.Spec.Names
	setCondition(crd, apiextensionsv1.NamesAccepted, "NoConflicts", "no conflicts found")
	setCondition(crd, apiextensionsv1.Established, "InitialNamesAccepted", "the initial names have been accepted")
}

func setCondition(crd *definition, which apiextensionsv1.CustomResourceDefinitionConditionType, reason, message string) {
	apihelpers.SetCRDCondition(crd, apiextensionsv1.CustomResourceDefinitionCondition{Type: which, Status: apiextensionsv1.ConditionTrue, Reason: reason, Message: message})
}

// beginCleanup marks a shallow copy of a CRD that is being deleted.
func beginCleanup(crd *definition) {
	if !slices.Contains(crd.Finalizers, apiextensionsv1.CustomResourceCleanupFinalizer) {
		crd.Finalizers = append(slices.Clone(crd.Finalizers), apiextensionsv1.CustomResourceCleanupFinalizer)
	}
	crd.Status = *crd.Status.DeepCopy()
	setCondition(crd, apiextensionsv1.Terminating, "InstanceDeletionPending", "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon")
}

// cleanUpDefinition deletes the objects of a deleted CRD, and lets the CRD go with the last of them.
func cleanUpDefinition(p *pipeline, gr schema.GroupResource, name string) error {
	if rt := p.store.customs[gr]; rt != nil {
		for _, e := range p.store.list(gr, "") {
			own := p.on(rt.storage, "delete", e.namespace, e.name)
			own.deletion = &metav1.DeleteOptions{TypeMeta: optionsType("DeleteOptions")}
			if _, _, err := deleteNamed(own); err != nil && !apierrors.IsNotFound(err) {
				return cmp.Or(own.refusal, unmodelled("deleting the CRD %s when one of its objects cannot be deleted: %v", name, err))
			}
		}
	}
	own := p.on(builtinResourceTypes()[definitions].storage, "update", "", name)
	stored := own.storer.stored()
	if stored == nil || len(p.store.list(gr, "")) > 0 {
		return nil
	}
	crd := stored.object().(*definition).DeepCopy()
	apihelpers.CRDRemoveFinalizer(crd, apiextensionsv1.CustomResourceCleanupFinalizer)
	if len(crd.Finalizers) > 0 {
		_, err := own.storer.save(crd, stored)
		return err
	}
	p.store.serveCustom(gr, nil)
	_, err := own.storer.remove(stored)
	return err
}

type definition = apiextensionsv1.CustomResourceDefinition

// definitionRules are the rules of the kind CustomResourceDefinition.
func definitionRules() builtin.Rules {
	return builtin.Rules{
		// The CRD's own validation checks its name, against its group and plural.
		Name: func(string, bool) []string { return nil },
		Default: func(obj runtime.Object) {
			apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(obj.(*definition))
		},
		Prepare: func(obj, _ runtime.Object, _ builtin.Cluster) error {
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
			return !sameSpec(obj.(*definition), old.(*definition))
		},
		Validate: func(obj, old runtime.Object) field.ErrorList {
			if old == nil {
				return crdvalidation.ValidateCustomResourceDefinition(context.Background(), internalDefinition(obj))
			}
			crd, was := withoutCheckedSchemas(obj.(*definition), old.(*definition))
			return crdvalidation.ValidateCustomResourceDefinitionUpdate(context.Background(), internalDefinition(crd), internalDefinition(was))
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
