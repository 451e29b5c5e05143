package apiserver

import (
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metascheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// modelledOptions are the query parameters that this server knows. A real one
// ignores those that it does not know, but it may know more.
var modelledOptions = sets.New(
	"allowWatchBookmarks", "continue", "dryRun", "fieldManager", "fieldSelector", "fieldValidation", "force",
	"gracePeriodSeconds", "labelSelector", "limit", "orphanDependents", "pretty", "propagationPolicy",
	"resourceVersion", "resourceVersionMatch", "sendInitialEvents", "timeout", "timeoutSeconds", "watch",
)

func (c *call) checkQuery() error {
	if len(c.Query) == 0 {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(c.Query)) {
		if !modelledOptions.Has(name) {
			return unmodelled("the query option %q of %s %s", name, c.Verb, c.Resource.GroupResource())
		}
	}
	return nil
}

func (c *call) readQuery(into runtime.Object) error {
	if len(c.Query) == 0 {
		return nil
	}
	if err := metascheme.ParameterCodec.DecodeParameters(c.Query, metav1.SchemeGroupVersion, into); err != nil {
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

// setWriteOptions takes the options that create, update and patch share.
func (c *call) setWriteOptions(dryRun []string, manager, validation string) {
	c.dryRun, c.manager, c.validation = len(dryRun) > 0, manager, validation
}
