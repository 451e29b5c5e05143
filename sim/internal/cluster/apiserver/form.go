package apiserver

import (
	"context"
	"sync"
	"sync/atomic"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/builtin"
)

// family is a kind in all its versions. Families and their forms are shared by
// all servers of a process, so they hold nothing that belongs to a run.
type family struct {
	// resource names the collection that stores the kind.
	resource schema.GroupResource
	// served has the preferred version first.
	served  []*form
	storage *form
	// crd is nil for a built-in kind.
	crd *apiextensionsv1.CustomResourceDefinition
	// compile readies the forms, once. A run pays only for the kinds that it writes.
	compile func() error
	types   func() (managedfields.TypeConverter, error)
}

// form is one version of a kind.
type form struct {
	*catalog.Kind
	family *family
	rules  builtin.Rules
	model  model
	// blank is what a creation is compared with.
	blank     *entry
	blankOnce sync.Once
	knownType atomic.Pointer[typed.TypedValue]
}

// model is what differs between built-in kinds and custom resources.
type model interface {
	empty() object
	// decode reads JSON, drops what the kind does not have, and reports that as strict errors.
	decode(data []byte) (obj object, strict []error, err error)
	// fromMap may keep parts of fields.
	fromMap(fields Object) (object, error)
	setDefaults(obj object)
	// prepare takes from obj what this request may not set. old is nil on create.
	prepare(obj, old object, subresource string, w builtin.World) error
	// validate adds to errs, which has what is wrong with the metadata.
	validate(ctx context.Context, obj, old object, subresource string, errs field.ErrorList) field.ErrorList
	// settle returns obj as it would come back from storage, and its entry's
	// residue. It may reuse obj.
	settle(obj object) (settled object, residue string)
	// same compares two settled objects.
	same(a, b object) bool
}

func (f *family) version(gv schema.GroupVersion) *form {
	for _, served := range f.served {
		if served.GroupVersion() == gv {
			return served
		}
	}
	return nil
}

func (f *form) resource() schema.GroupVersionResource {
	return f.GroupVersion().WithResource(f.Resource)
}

// The resources that the server treats apart.
var (
	namespaces      = schema.GroupResource{Resource: "namespaces"}
	pods            = schema.GroupResource{Resource: "pods"}
	jobs            = schema.GroupResource{Group: "batch", Resource: "jobs"}
	events          = schema.GroupResource{Resource: "events"}
	serviceAccounts = schema.GroupResource{Resource: "serviceaccounts"}
	definitions     = apiextensionsv1.Resource("customresourcedefinitions")
)

var builtinFamilies = sync.OnceValue(func() map[schema.GroupResource]*family {
	families := map[schema.GroupResource]*family{}
	for _, kind := range catalog.Builtin() {
		gr := catalog.StoredAs(kind.GroupResource())
		if families[gr] == nil {
			families[gr] = newBuiltinFamily(kind)
		} else {
			families[gr].addBuiltin(kind)
		}
	}
	return families
})

// builtinForm returns the form of a built-in kind that is known to exist.
func builtinForm(gvk schema.GroupVersionKind) *form {
	for _, f := range builtinFamilies() {
		if served := f.version(gvk.GroupVersion()); served != nil && served.Kind.Kind == gvk.Kind {
			return served
		}
	}
	panic("no built-in kind " + gvk.String())
}

// world lets a built-in kind's rules look at the rest of the cluster.
type world struct{ *Server }

// Next implements builtin.World.
func (w world) Next(counter string) int64 { return w.next(w.options.Key.With("builtin", counter)) }
