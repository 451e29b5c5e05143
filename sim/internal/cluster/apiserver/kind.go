package apiserver

import (
	"context"
	"iter"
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

// resourceType is a kind in all its versions. Resource types and their versions are shared by
// all servers of a process, so they hold nothing that belongs to a run.
type resourceType struct {
	// resource names the collection that stores the kind.
	resource schema.GroupResource
	// served has the preferred version first.
	served  []*kindVersion
	storage *kindVersion
	// crd is nil for a built-in kind.
	crd *apiextensionsv1.CustomResourceDefinition
	// compile readies the versions, once. A run pays only for the kinds that it writes.
	compile func() error
	types   func() (managedfields.TypeConverter, error)
}

// kindVersion is one version of a kind.
type kindVersion struct {
	*catalog.Kind
	resourceType *resourceType
	rules        builtin.Rules
	model        model
	// blank is what a creation is compared with.
	blank     *entry
	blankOnce sync.Once
	knownType atomic.Pointer[typed.TypedValue]
	// keys names the fields by which the kind's lists are merged.
	keys     map[string]bool
	keysOnce sync.Once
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
	prepare(obj, old object, subresource string, w builtin.Cluster) error
	// validate adds to errs, which has what is wrong with the metadata.
	validate(ctx context.Context, obj, old object, subresource string, errs field.ErrorList) field.ErrorList
	// settle returns obj as it would come back from storage, and its entry's
	// residue. It may reuse obj.
	settle(obj object) (settled object, residue string)
	// same compares two settled objects.
	same(a, b object) bool
}

func (rt *resourceType) version(gv schema.GroupVersion) *kindVersion {
	for _, served := range rt.served {
		if served.GroupVersion() == gv {
			return served
		}
	}
	return nil
}

func (rt *resourceType) convertsByWebhook() bool {
	return rt.crd != nil && rt.crd.Spec.Conversion != nil && rt.crd.Spec.Conversion.Strategy == apiextensionsv1.WebhookConverter
}

func (kv *kindVersion) resource() schema.GroupVersionResource {
	return kv.GroupVersion().WithResource(kv.Resource)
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

var builtinResourceTypes = sync.OnceValue(func() map[schema.GroupResource]*resourceType {
	resourceTypes := map[schema.GroupResource]*resourceType{}
	for _, kind := range catalog.Builtin() {
		gr := catalog.StoredAs(kind.GroupResource())
		if resourceTypes[gr] == nil {
			resourceTypes[gr] = newBuiltinResourceType(kind)
		} else {
			resourceTypes[gr].addBuiltin(kind)
		}
	}
	return resourceTypes
})

// findKind returns the served version that gvk names, or nil.
func findKind(among iter.Seq[*resourceType], gvk schema.GroupVersionKind) *kindVersion {
	for rt := range among {
		if served := rt.version(gvk.GroupVersion()); served != nil && served.Kind.Kind == gvk.Kind {
			return served
		}
	}
	return nil
}
