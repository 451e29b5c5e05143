package apiserver

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
)

// settleDefinitions does at once what a real server's own controllers do soon
// after a CRD is written: they establish it, serve it, and clean up after it.
func (c *call) settleDefinitions() error {
	for _, name := range c.unsettled {
		if err := c.settleDefinition(name); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) settleDefinition(name string) error {
	gr := schema.ParseGroupResource(name)
	stored := c.collections[definitions].get("", name)
	if stored == nil {
		c.serveFamily(gr, nil)
		return nil
	}
	crd := stored.object().(*definition)
	if crd.DeletionTimestamp != nil {
		return c.cleanUp(gr, name)
	}
	if served := c.customs[gr]; served != nil && equality.Semantic.DeepEqual(served.crd.Spec, crd.Spec) {
		return nil
	}
	for _, other := range c.families() {
		if other.resource.Group == gr.Group && (other.crd == nil && other.resource == gr || other.resource != gr && other.storage.Kind.Kind == crd.Spec.Names.Kind) {
			return unmodelled("the CRD %s, whose names are taken by %s", name, other.resource)
		}
	}
	c.serveFamily(gr, customFamily(string(toJSON(crd.Spec)), crd))
	crd = crd.DeepCopy()
	establish(crd)
	return c.writeStatus(stored, crd)
}

// serveFamily sets what is served as a resource, or nothing. Watches of what
// was served before end.
func (s *Server) serveFamily(gr schema.GroupResource, f *family) {
	if stored := s.collections[gr]; stored != nil {
		stored.endWatches(func(*watcher) bool { return true })
	}
	s.reading.Lock()
	defer s.reading.Unlock()
	if s.customs[gr] = f; f == nil {
		delete(s.customs, gr)
	}
}

func establish(crd *definition) {
	crd.Status.AcceptedNames = crd.Spec.Names
	setCondition(crd, apiextensionsv1.NamesAccepted, "NoConflicts", "no conflicts found")
	setCondition(crd, apiextensionsv1.Established, "InitialNamesAccepted", "the initial names have been accepted")
}

func setCondition(crd *definition, which apiextensionsv1.CustomResourceDefinitionConditionType, reason, message string) {
	apihelpers.SetCRDCondition(crd, apiextensionsv1.CustomResourceDefinitionCondition{Type: which, Status: apiextensionsv1.ConditionTrue, Reason: reason, Message: message})
}

// terminating says that the CRD of a custom kind has been deleted.
func (s *Server) terminating(f *form) bool {
	crd := s.collections[definitions].get("", f.CRD.Name)
	return crd == nil || crd.object().GetDeletionTimestamp() != nil
}

// beginCleanup marks a shallow copy of a CRD that is being deleted.
func beginCleanup(crd *definition) {
	if !slices.Contains(crd.Finalizers, apiextensionsv1.CustomResourceCleanupFinalizer) {
		crd.Finalizers = append(slices.Clone(crd.Finalizers), apiextensionsv1.CustomResourceCleanupFinalizer)
	}
	crd.Status = *crd.Status.DeepCopy()
	setCondition(crd, apiextensionsv1.Terminating, "InstanceDeletionPending", "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon")
}

// cleanUp deletes the objects of a deleted CRD, and lets the CRD go with the last of them.
func (c *call) cleanUp(gr schema.GroupResource, name string) error {
	if f := c.customs[gr]; f != nil {
		for _, e := range c.collections[gr].list("") {
			own := c.on(f.storage, "delete", e.namespace, e.name)
			own.deletion = &metav1.DeleteOptions{TypeMeta: optionsType("DeleteOptions")}
			if _, _, err := own.deleteNamed(); err != nil && !apierrors.IsNotFound(err) {
				return cmp.Or(own.refusal, unmodelled("deleting the CRD %s when one of its objects cannot be deleted: %v", name, err))
			}
		}
	}
	own := c.on(builtinFamilies()[definitions].storage, "update", "", name)
	stored := own.stored()
	if stored == nil || len(c.collections[gr].list("")) > 0 {
		return nil
	}
	crd := stored.object().(*definition).DeepCopy()
	apihelpers.CRDRemoveFinalizer(crd, apiextensionsv1.CustomResourceCleanupFinalizer)
	if len(crd.Finalizers) > 0 {
		_, err := own.save(crd, stored)
		return err
	}
	c.serveFamily(gr, nil)
	_, err := own.remove(stored)
	return err
}

func (c *call) warnIfDeprecated() {
	if c.kind.Group == "" && c.kind.Resource == "endpoints" {
		c.warn("v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice")
	}
	m, ok := c.kind.model.(*customModel)
	if !ok || !m.version.Deprecated {
		return
	}
	if m.version.DeprecationWarning != nil {
		c.warn(*m.version.DeprecationWarning)
		return
	}
	text := fmt.Sprintf("%s %s is deprecated", c.kind.GroupVersion(), c.kind.Kind.Kind)
	for _, other := range c.kind.family.served {
		if !other.model.(*customModel).version.Deprecated && version.CompareKubeAwareVersionStrings(c.kind.Version, other.Version) < 0 {
			text += fmt.Sprintf("; use %s %s", other.GroupVersion(), other.Kind.Kind)
			break
		}
	}
	c.warn(text)
}
