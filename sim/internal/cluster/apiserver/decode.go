package apiserver

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// contentType returns the media type of the body, without parameters.
func (c *call) contentType() string {
	mediaType, _, _ := strings.Cut(c.Header.Get("Content-Type"), ";")
	return cmp.Or(strings.TrimSpace(mediaType), runtime.ContentTypeJSON)
}

func unsupportedMediaType(accepted ...string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Code:    http.StatusUnsupportedMediaType,
		Reason:  metav1.StatusReasonUnsupportedMediaType,
		Message: "the body of the request was in an unknown format - accepted media types include: " + strings.Join(accepted, ", "),
	}}
}

// decodeBody returns the object that the request sends, with its defaults.
func (c *call) decodeBody() (object, error) {
	f := c.body
	var obj object
	var strict []error
	var err error
	switch mediaType := c.contentType(); {
	case mediaType == runtime.ContentTypeJSON:
		obj, strict, err = f.model.decode(c.Body)
	case mediaType == runtime.ContentTypeYAML:
		var data []byte
		if data, err = yaml.YAMLToJSON(c.Body); err == nil {
			obj, strict, err = f.model.decode(data)
		}
	case mediaType == runtime.ContentTypeProtobuf && f.CRD == nil:
		obj = f.model.empty()
		err = decodeProtobuf(c.Body, obj)
	default:
		return nil, unsupportedMediaType(runtime.ContentTypeJSON, runtime.ContentTypeYAML, runtime.ContentTypeProtobuf)
	}
	if err == nil {
		err = c.judgeStrictly(strict)
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%s in version %q cannot be handled as a %[1]s: %[3]v", f.Kind.Kind, f.Version, err))
	}
	if err := c.checkType(obj); err != nil {
		return nil, err
	}
	f.model.setDefaults(obj)
	return obj, nil
}

// checkType refuses a body of another kind or version than its path takes. A
// custom resource of another kind is left to validation.
func (c *call) checkType(obj object) error {
	f, sent := c.body, obj.GetObjectKind().GroupVersionKind()
	if f.CRD == nil && sent.Version == "" || f == evictionForm() && sent.Group == f.Group {
		sent.Group, sent.Version = f.Group, f.Version
	}
	switch {
	case sent.GroupVersion() != f.GroupVersion():
		return apierrors.NewBadRequest(fmt.Sprintf("the API version in the data (%s) does not match the expected API version (%s)", sent.GroupVersion(), f.GroupVersion()))
	case f.CRD != nil:
		return nil
	case sent.Kind != "" && sent.Kind != f.Kind.Kind:
		return apierrors.NewBadRequest(fmt.Sprintf("%s in version %q cannot be handled as a %s", sent.Kind, sent.Version, f.Kind.Kind))
	}
	obj.GetObjectKind().SetGroupVersionKind(f.GroupVersionKind)
	return nil
}

// judgeStrictly treats unknown and doubled fields as the request's fieldValidation asks.
func (c *call) judgeStrictly(problems []error) error {
	switch {
	case len(problems) == 0 || c.validation == metav1.FieldValidationIgnore:
	case c.validation == metav1.FieldValidationStrict:
		return runtime.NewStrictDecodingError(problems)
	default:
		for _, problem := range problems {
			c.warn(problem.Error())
		}
	}
	return nil
}

func decodeProtobuf(data []byte, into runtime.Object) error {
	gvk, raw, err := wire.Unwrap(data)
	if err != nil {
		return err
	}
	into.GetObjectKind().SetGroupVersionKind(gvk)
	return into.(message).Unmarshal(raw)
}
