package apiserver

import (
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metascheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	listvalidation "k8s.io/apimachinery/pkg/apis/meta/internalversion/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"
)

// modelledOptions are the query parameters that this server knows. A real one
// ignores those that it does not know, but it may know more.
var modelledOptions = sets.New(
	"allowWatchBookmarks", "continue", "dryRun", "fieldManager", "fieldSelector", "fieldValidation", "force",
	"gracePeriodSeconds", "labelSelector", "limit", "orphanDependents", "pretty", "propagationPolicy",
	"resourceVersion", "resourceVersionMatch", "sendInitialEvents", "timeout", "timeoutSeconds", "watch",
)

func (d *decoder) checkQuery() error {
	if len(d.Query) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(d.Query)) {
		if !modelledOptions.Has(name) {
			return unmodelled("the query option %q of %s %s", name, d.Verb, d.Resource.GroupResource())
		}
	}
	return nil
}

func (d *decoder) readQuery(into runtime.Object) error {
	if len(d.Query) == 0 {
		return nil
	}
	if err := metascheme.ParameterCodec.DecodeParameters(d.Query, metav1.SchemeGroupVersion, into); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	return nil
}

func invalidOptions(kind string, errs field.ErrorList) error {
	return invalid(schema.GroupKind{Group: metav1.GroupName, Kind: kind}, "", errs)
}

func optionsType(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: metav1.SchemeGroupVersion.String(), Kind: kind}
}

// readOptions reads the query into options of a kind, and validates them.
func (d *decoder) readOptions(kind string, options runtime.Object, validate func() field.ErrorList) error {
	if err := d.readQuery(options); err != nil {
		return err
	}
	return invalidOptions(kind, validate())
}

func (d *decoder) updateOptions() error {
	var options metav1.UpdateOptions
	err := d.readOptions("UpdateOptions", &options, func() field.ErrorList { return metavalidation.ValidateUpdateOptions(&options) })
	d.dryRun, d.manager, d.validation = len(options.DryRun) > 0, options.FieldManager, options.FieldValidation
	return err
}

func (d *decoder) readDeleteOptions() (err error) {
	options := &metav1.DeleteOptions{}
	switch {
	case len(d.Body) == 0:
		err = d.readQuery(options)
	case d.contentType() == runtime.ContentTypeProtobuf:
		err = decodeProtobuf(d.Body, options)
	default:
		err = yaml.Unmarshal(d.Body, options)
	}
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	return d.setDeleteOptions(options)
}

func (d *decoder) setDeleteOptions(options *metav1.DeleteOptions) error {
	if ptr.Deref(options.IgnoreStoreReadErrorWithClusterBreakingPotential, false) {
		return unmodelled("deleting a corrupt object")
	}
	if ptr.Deref(options.GracePeriodSeconds, 0) < 0 {
		options.GracePeriodSeconds = new(int64(1))
	}
	options.TypeMeta = optionsType("DeleteOptions")
	d.deletion, d.dryRun = options, d.dryRun || len(options.DryRun) > 0
	return invalidOptions("DeleteOptions", metavalidation.ValidateDeleteOptions(options))
}

// listOptions reads what list, watch and deletecollection share.
func (d *decoder) listOptions() (*internalversion.ListOptions, selector, error) {
	options := &internalversion.ListOptions{}
	if err := d.readQuery(options); err != nil {
		return nil, selector{}, err
	}
	options.Watch = d.Verb == "watch"
	if err := invalidOptions("ListOptions", listvalidation.ValidateListOptions(options, true)); err != nil {
		return nil, selector{}, err
	}
	s := selector{namespace: d.Namespace, labels: labels.Everything(), fields: fields.Everything()}
	if options.LabelSelector != nil {
		s.labels = options.LabelSelector
	}
	if options.FieldSelector != nil {
		s.fields = options.FieldSelector
	} else if d.Name != "" {
		s.fields = fields.OneTermEqualSelector(metav1.ObjectNameField, d.Name)
	}
	for _, term := range s.fields.Requirements() {
		switch own := d.kind.rules.Fields; {
		case term.Field == metav1.ObjectNameField:
		case term.Field == "metadata.namespace" && (d.kind.Namespaced || own == nil):
		case own == nil:
			return nil, s, apierrors.NewBadRequest(fmt.Sprintf(`%q is not a known field selector: only "metadata.name", "metadata.namespace"`, term.Field))
		case !own(Object{}).Has(term.Field):
			return nil, s, apierrors.NewBadRequest("field label not supported: " + term.Field)
		default:
			s.beyondMetadata = true
		}
	}
	return options, s, nil
}
