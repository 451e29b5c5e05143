package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var (
	errNoSuchPath = apierrors.NewGenericServerResponse(http.StatusNotFound, "", schema.GroupResource{}, "", "", 0, false)
	// errNoSuchPage is the same to a client, but is sent as plain text.
	errNoSuchPage   = apierrors.NewGenericServerResponse(http.StatusNotFound, "", schema.GroupResource{}, "", "", 0, false)
	errNoSuchMethod = apierrors.NewGenericServerResponse(http.StatusMethodNotAllowed, "", schema.GroupResource{}, "", "", 0, false)
	errModified     = errors.New("the object has been modified; please apply your changes to the latest version and try again")

	statusType = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
)

// unmodelledError names something that a real server does and this one cannot.
type unmodelledError string

func (e unmodelledError) Error() string { return "ctrlsim does not model " + string(e) }

func unmodelled(format string, args ...any) error {
	return unmodelledError(fmt.Sprintf(format, args...))
}

// Failure returns the answer that a real server gives to r when it fails with status.
func Failure(status int, r *Request) *Response {
	gr := r.Resource.GroupResource()
	switch status {
	case http.StatusUnauthorized:
		return failure(errUnauthorized)
	case http.StatusForbidden:
		return failure(forbidden(r.User, r, ""))
	case http.StatusNotFound:
		return failure(apierrors.NewNotFound(gr, r.Name))
	case http.StatusConflict:
		if r.Verb == "create" {
			return failure(apierrors.NewAlreadyExists(gr, r.Name))
		}
		return failure(apierrors.NewConflict(gr, r.Name, errModified))
	case http.StatusGone:
		return failure(apierrors.NewResourceExpired("The resourceVersion for the provided list is too old."))
	case http.StatusTooManyRequests:
		return failure(apierrors.NewTooManyRequests("Too many requests, please try again later.", 1))
	case http.StatusInternalServerError:
		return failure(apierrors.NewInternalError(errors.New("etcdserver: request timed out")))
	case http.StatusGatewayTimeout:
		return failure(apierrors.NewTimeoutError("request did not complete within the allotted timeout", 0))
	default:
		return failure(apierrors.NewGenericServerResponse(status, r.Verb, gr, r.Name, http.StatusText(status), 0, false))
	}
}

func failure(err error) *Response {
	status := statusOf(err)
	response := jsonResponse(int(status.Code), status)
	response.Err = &apierrors.StatusError{ErrStatus: *status}
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		response.Header.Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	if what := unmodelledError(""); errors.As(err, &what) {
		response.Unmodelled = string(what)
	}
	return response
}

func statusOf(err error) *metav1.Status {
	status := metav1.Status{Code: http.StatusInternalServerError, Message: err.Error()}
	if known := apierrors.APIStatus(nil); errors.As(err, &known) {
		status = known.Status()
	} else if errors.As(err, new(unmodelledError)) {
		status.Code = http.StatusNotImplemented
	}
	status.TypeMeta, status.Status = statusType, metav1.StatusFailure
	return &status
}

func jsonResponse(status int, body any) *Response {
	return &Response{Status: status, Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}}, Body: append(toJSON(body), '\n')}
}

// noSuchPath is a Status within a built-in group, and else the last resort of a web server.
func noSuchPath(gv schema.GroupVersion) error {
	for gr := range builtinResourceTypes() {
		if gr.Group == gv.Group {
			return errNoSuchPath
		}
	}
	return errNoSuchPage
}

// invalid returns nil if errs is empty.
func invalid(gk schema.GroupKind, name string, errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	return apierrors.NewInvalid(gk, name, sorted(errs))
}

// sorted takes away the map order in which validators find errors.
func sorted(errs field.ErrorList) field.ErrorList {
	slices.SortStableFunc(errs, func(a, b *field.Error) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Error(), b.Error()))
	})
	return errs
}
