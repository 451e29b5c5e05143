package apiserver

import (
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	listvalidation "k8s.io/apimachinery/pkg/apis/meta/internalversion/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// selector chooses objects of one form.
type selector struct {
	namespace string
	labels    labels.Selector
	fields    fields.Selector
	// beyondMetadata says that the field selector needs the kind's own fields.
	beyondMetadata bool
}

// listOptions reads what list, watch and deletecollection share.
func (c *call) listOptions() (*internalversion.ListOptions, selector, error) {
	options := &internalversion.ListOptions{}
	if err := c.readQuery(options); err != nil {
		return nil, selector{}, err
	}
	options.Watch = c.Verb == "watch"
	if err := invalidOptions("ListOptions", listvalidation.ValidateListOptions(options, true)); err != nil {
		return nil, selector{}, err
	}
	s := selector{namespace: c.Namespace, labels: labels.Everything(), fields: fields.Everything()}
	if options.LabelSelector != nil {
		s.labels = options.LabelSelector
	}
	if options.FieldSelector != nil {
		s.fields = options.FieldSelector
	} else if c.Name != "" {
		s.fields = fields.OneTermEqualSelector(metav1.ObjectNameField, c.Name)
	}
	for _, term := range s.fields.Requirements() {
		switch own := c.kind.rules.Fields; {
		case term.Field == metav1.ObjectNameField:
		case term.Field == "metadata.namespace" && (c.kind.Namespaced || own == nil):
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

func (s selector) everything() bool { return s.labels.Empty() && s.fields.Empty() }

func (s selector) matches(e *entry) bool {
	if e == nil || s.namespace != "" && s.namespace != e.namespace {
		return false
	}
	if !s.labels.Empty() && !s.labels.Matches(labels.Set(e.object().GetLabels())) {
		return false
	}
	if s.fields.Empty() {
		return true
	}
	set := fields.Set{}
	if s.beyondMetadata {
		set = e.form.rules.Fields(e.fields())
	}
	set[metav1.ObjectNameField], set["metadata.namespace"] = e.name, e.namespace
	return s.fields.Matches(set)
}

// askedRevision reads a resourceVersion that a client names. "" is zero.
func (c *call) askedRevision(text string) (int64, error) {
	if text == "" {
		return 0, nil
	}
	revision, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, invalid(schema.GroupKind{Group: c.kind.Group, Kind: c.kind.Resource}, "", field.ErrorList{field.Invalid(field.NewPath("resourceVersion"), text, err.Error())})
	}
	if int64(revision) > c.revision {
		tooLarge := apierrors.NewTimeoutError(fmt.Sprintf("Too large resource version: %d, current: %d", revision, c.revision), 1)
		tooLarge.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: metav1.CauseTypeResourceVersionTooLarge, Message: "Too large resource version"}}
		return 0, tooLarge
	}
	return int64(revision), nil
}
