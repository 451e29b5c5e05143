package apiserver

import (
	"fmt"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/builtin"
)

// firstObjects holds what every new cluster begins with, ready but for its identity.
var firstObjects = sync.OnceValues(func() ([]*entry, error) {
	var entries []*entry
	for _, fields := range builtin.Bootstrap() {
		gvk := (&unstructured.Unstructured{Object: fields}).GroupVersionKind()
		f := builtinForm(gvk)
		obj, err := f.model.fromMap(fields)
		if err != nil {
			return nil, fmt.Errorf("a new cluster's %s: %w", gvk.Kind, err)
		}
		f.model.setDefaults(obj)
		if err := f.model.prepare(obj, nil, "", world{&Server{counters: map[chance.Key]int64{}}}); err != nil {
			return nil, fmt.Errorf("a new cluster's %s: %w", gvk.Kind, err)
		}
		entries = append(entries, newEntry(f, obj))
	}
	return entries, nil
})

// bootstrap fills a new store. It is no request, so OnChange hears nothing of it.
func (s *Server) bootstrap() error {
	first, err := firstObjects()
	if err != nil {
		return err
	}
	for _, e := range first {
		s.authorizer.Observe(e.form.GroupKind(), nil, e.fields())
		s.plant(e.form, shallowCopy(e.object()))
	}
	f := builtinFamilies()[definitions].storage
	for _, given := range s.options.CRDs {
		kind := customFamily(given, given)
		if s.customs[kind.resource] != nil {
			return fmt.Errorf("two CRDs define %s", kind.resource)
		}
		s.customs[kind.resource] = kind
		crd := *given
		crd.SetGroupVersionKind(f.GroupVersionKind)
		crd.Generation = 1
		crd.Status = apiextensionsv1.CustomResourceDefinitionStatus{StoredVersions: []string{kind.storage.Version}}
		establish(&crd)
		s.plant(f, &crd)
	}
	return nil
}

func (s *Server) plant(f *form, obj object) {
	s.identify(f, obj)
	s.revision++
	obj.SetResourceVersion(formatRevision(s.revision))
	s.collection(f.family).record(change{revision: s.revision, current: newEntry(f, obj)})
}
