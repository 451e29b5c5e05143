package apiserver

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/warning"

	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
)

var (
	metadataPath      = field.NewPath("metadata")
	managedFieldsPath = metadataPath.Child("managedFields")
)

// validator is the validate stage: it gives an object what only the server may set,
// and checks it against its kind's rules and the request's preconditions.
type validator struct {
	*call
	store *store
}

// validate checks a prepared object. old is nil on create.
func (v *validator) validate(obj, old object) error {
	errs := v.kind.model.validate(warning.WithWarningRecorder(v.ctx, v), obj, old, v.ruledAs(), v.validateMetadata(obj, old))
	if check := v.kind.rules.ValidateProgress; check != nil && v.Subresource == "status" && !v.FromScenario {
		errs = append(errs, check(obj, old)...)
	}
	if len(errs) == 0 && v.kind.CRD != nil {
		v.warnOfBareFinalizers(obj, old)
	}
	kind := v.kind.resourceType.storage.GroupKind()
	kind.Kind = obj.GetObjectKind().GroupVersionKind().Kind
	return invalid(kind, obj.GetName(), errs)
}

func (v *validator) validateMetadata(obj, old object) field.ErrorList {
	if v.kind.CRD != nil && v.Subresource == "status" {
		// The rest is the stored object's.
		return metavalidation.ValidateManagedFields(obj.GetManagedFields(), managedFieldsPath)
	}
	errs := apivalidation.ValidateObjectMetaAccessor(obj, v.kind.Namespaced, v.kind.rules.Name, metadataPath)
	if old != nil && (len(errs) > 0 || !shortcut.On() || !followsPlainly(metaOf(obj), metaOf(old))) {
		errs = append(errs, apivalidation.ValidateObjectMetaAccessorUpdate(obj, old, metadataPath)...)
	}
	return errs
}

// followsPlainly says that the check of an update could add nothing to that of valid metadata, most of which it repeats.
func followsPlainly(meta, old *metav1.ObjectMeta) bool {
	return meta.DeletionTimestamp == nil && old.DeletionTimestamp == nil && meta.DeletionGracePeriodSeconds == nil && old.DeletionGracePeriodSeconds == nil &&
		meta.Name == old.Name && meta.Namespace == old.Namespace && meta.UID == old.UID && meta.CreationTimestamp.Equal(&old.CreationTimestamp) &&
		meta.ResourceVersion != "" && meta.Generation >= old.Generation
}

// warnOfBareFinalizers is for custom resources. Most built-in kinds refuse a finalizer without a domain.
func (v *validator) warnOfBareFinalizers(obj, old object) {
	for _, name := range obj.GetFinalizers() {
		switch {
		case strings.Contains(name, "/") || name == "kubernetes" || name == metav1.FinalizerOrphanDependents || name == metav1.FinalizerDeleteDependents:
		case old != nil && slices.Contains(old.GetFinalizers(), name):
		case strings.Contains(name, "."):
			v.warn(fmt.Sprintf("metadata.finalizers: %q: prefer a domain-qualified finalizer name including a path (/) to avoid accidental conflicts with other finalizer writers", name))
		default:
			v.warn(fmt.Sprintf("metadata.finalizers: %q: prefer a domain-qualified finalizer name to avoid accidental conflicts with other finalizer writers", name))
		}
	}
}

func (v *validator) dropDoubledOwners(obj object) {
	if len(obj.GetOwnerReferences()) < 2 {
		return
	}
	var kept []metav1.OwnerReference
	var doubled []string
	for _, owner := range obj.GetOwnerReferences() {
		if slices.ContainsFunc(kept, func(seen metav1.OwnerReference) bool { return reflect.DeepEqual(seen, owner) }) {
			doubled = append(doubled, string(owner.UID))
		} else {
			kept = append(kept, owner)
		}
	}
	if len(doubled) > 0 {
		obj.SetOwnerReferences(kept)
		v.warn(".metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, " +
			"and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed: " + strings.Join(doubled, ", "))
	}
}

// prepareCreate gives a new object what only the server may set.
func (v *validator) prepareCreate(obj object) error {
	v.store.identify(v.kind, obj)
	if request, is := obj.(*certificatesv1.CertificateSigningRequest); is {
		request.Spec.Username, request.Spec.Groups, request.Spec.UID, request.Spec.Extra = v.user.Name, slices.Clone(v.user.Groups), "", nil
	}
	return v.kind.model.prepare(obj, nil, "", v.store)
}

// prepareUpdate gives obj what only the server may set.
func (v *validator) prepareUpdate(obj, old object) error {
	meta, before := metaOf(obj), metaOf(old)
	obj.SetSelfLink("")
	meta.Generation = before.Generation
	if err := v.kind.model.prepare(obj, old, v.ruledAs(), v.store); err != nil {
		return err
	}
	meta.CreationTimestamp = before.CreationTimestamp
	if meta.UID == "" {
		meta.UID = before.UID
	}
	if before.DeletionTimestamp != nil {
		meta.DeletionTimestamp = before.DeletionTimestamp
	}
	if meta.DeletionGracePeriodSeconds == nil {
		meta.DeletionGracePeriodSeconds = before.DeletionGracePeriodSeconds
	}
	return nil
}

func (v *validator) checkRevision(obj, old object) error {
	sent := obj.GetResourceVersion()
	switch _, err := strconv.ParseUint(sent, 10, 64); {
	case sent == old.GetResourceVersion():
		return nil
	case sent != "" && err != nil:
		return err
	case stale(obj, old):
		return v.conflict(errModified)
	case v.kind.rules.UnconditionalUpdate:
		obj.SetResourceVersion(old.GetResourceVersion())
		return nil
	default:
		return invalid(schema.GroupKind{Group: v.kind.Group, Kind: v.kind.Resource}, v.Name,
			field.ErrorList{field.Invalid(metadataPath.Child("resourceVersion"), uint64(0), "must be specified for an update")})
	}
}

// stale says that obj names a resourceVersion, and not that of old.
func stale(obj, old object) bool {
	sent := obj.GetResourceVersion()
	return sent != "" && sent != "0" && sent != old.GetResourceVersion()
}

func (v *validator) checkUID(wanted types.UID, stored *entry) error {
	var found types.UID
	if stored != nil {
		found = stored.object().GetUID()
	}
	if wanted == "" || wanted == found {
		return nil
	}
	key := path.Join("/", v.kind.Resource, v.Namespace, v.Name)
	if v.kind.CRD != nil {
		key = "/" + v.kind.Group + key
	}
	if !v.dryRun {
		key = "/registry" + key
	}
	return v.conflict(fmt.Errorf("StorageError: invalid object, Code: 4, Key: %s, ResourceVersion: 0, "+
		"AdditionalErrorMsg: Precondition failed: UID in precondition: %s, UID in object meta: %s", key, wanted, found))
}

func (v *validator) checkPreconditions(obj object) error {
	wanted, kind := v.deletion.Preconditions, schema.GroupResource{Group: v.kind.Group, Resource: v.kind.Kind.Kind}
	switch {
	case wanted == nil:
	case wanted.UID != nil && *wanted.UID != obj.GetUID():
		return apierrors.NewConflict(kind, v.Name, fmt.Errorf(
			"the UID in the precondition (%s) does not match the UID in record (%s). The object might have been deleted and then recreated", *wanted.UID, obj.GetUID()))
	case wanted.ResourceVersion != nil && *wanted.ResourceVersion != obj.GetResourceVersion():
		return apierrors.NewConflict(kind, v.Name, fmt.Errorf(
			"the ResourceVersion in the precondition (%s) does not match the ResourceVersion in record (%s). The object might have been modified", *wanted.ResourceVersion, obj.GetResourceVersion()))
	}
	return nil
}
