package apiserver

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// decoder is the decode stage: it turns the query, the headers and the body into
// options and an object with its defaults. It knows nothing of the cluster.
type decoder struct{ *call }

// accept checks what every verb shares: the query, the Accept header and the size of the body.
func (d *decoder) accept() error {
	if err := d.checkQuery(); err != nil {
		return err
	}
	if err := d.negotiate(); err != nil {
		return err
	}
	if len(d.Body) > bodyLimit {
		return apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", bodyLimit))
	}
	if len(d.Body) > 0 {
		return d.kind.resourceType.compile()
	}
	return nil
}

// negotiate picks the first encoding in the Accept header that the kind has.
func (d *decoder) negotiate() error {
	partial := partialKind.Kind
	if d.Verb == "list" || d.Verb == "deletecollection" {
		partial += "List"
	}
	for clause := range strings.SplitSeq(cmp.Or(d.Header.Get("Accept"), "*/*"), ",") {
		mediaType, params := strings.TrimSpace(clause), map[string]string(nil)
		if strings.Contains(clause, ";") {
			mediaType, params, _ = mime.ParseMediaType(clause)
		}
		d.encoding = encoding{protobuf: mediaType == runtime.ContentTypeProtobuf, metadataOnly: params["as"] == partial}
		switch {
		case params["as"] == "Table":
			return unmodelled("tables, as kubectl prints them")
		case params["as"] != "" && !d.encoding.metadataOnly:
		case mediaType == runtime.ContentTypeYAML:
			return unmodelled("answers in YAML")
		case mediaType == runtime.ContentTypeJSON || mediaType == "application/*" || mediaType == "*/*":
			return nil
		case d.encoding.protobuf && (d.body.CRD == nil || d.encoding.metadataOnly):
			return nil
		}
	}
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Code:    http.StatusNotAcceptable,
		Reason:  metav1.StatusReasonNotAcceptable,
		Message: "only the following media types are accepted: application/json, application/yaml, application/vnd.kubernetes.protobuf",
	}}
}

// createBody reads the options and the body of a POST.
func (d *decoder) createBody() (object, error) {
	var options metav1.CreateOptions
	if err := d.readOptions("CreateOptions", &options, func() field.ErrorList { return metavalidation.ValidateCreateOptions(&options) }); err != nil {
		return nil, err
	}
	d.dryRun, d.manager, d.validation = len(options.DryRun) > 0, options.FieldManager, options.FieldValidation
	obj, err := d.decodeBody()
	if err != nil {
		return nil, err
	}
	return obj, d.checkNamespace(obj)
}

func (d *decoder) updateBody() (object, error) {
	obj, err := d.decodeBody()
	if err != nil {
		return nil, err
	}
	return obj, d.checkIdentity(obj)
}

// decodeBody returns the object that the request sends, with its defaults.
func (d *decoder) decodeBody() (object, error) {
	kv := d.body
	var obj object
	var strict []error
	var err error
	switch mediaType := d.contentType(); {
	case mediaType == runtime.ContentTypeJSON:
		obj, strict, err = kv.model.decode(d.Body)
	case mediaType == runtime.ContentTypeYAML:
		var data []byte
		if data, err = yaml.YAMLToJSON(d.Body); err == nil {
			obj, strict, err = kv.model.decode(data)
		}
	case mediaType == runtime.ContentTypeProtobuf && kv.CRD == nil:
		obj = kv.model.empty()
		err = decodeProtobuf(d.Body, obj)
	default:
		return nil, unsupportedMediaType(runtime.ContentTypeJSON, runtime.ContentTypeYAML, runtime.ContentTypeProtobuf)
	}
	if err == nil {
		err = d.judgeStrictly(strict)
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%s in version %q cannot be handled as a %[1]s: %[3]v", kv.Kind.Kind, kv.Version, err))
	}
	return obj, d.complete(obj)
}

// complete gives a body its type and defaults, and refuses one of another kind or version
// than its path takes. A custom resource of another kind is left to validation.
func (d *decoder) complete(obj object) error {
	kv, sent := d.body, obj.GetObjectKind().GroupVersionKind()
	if kv.CRD == nil && sent.Version == "" || kv == evictionKind() && sent.Group == kv.Group {
		sent.Group, sent.Version = kv.Group, kv.Version
	}
	switch {
	case sent.GroupVersion() != kv.GroupVersion():
		return apierrors.NewBadRequest(fmt.Sprintf("the API version in the data (%s) does not match the expected API version (%s)", sent.GroupVersion(), kv.GroupVersion()))
	case kv.CRD != nil:
	case sent.Kind != "" && sent.Kind != kv.Kind.Kind:
		return apierrors.NewBadRequest(fmt.Sprintf("%s in version %q cannot be handled as a %s", sent.Kind, sent.Version, kv.Kind.Kind))
	default:
		obj.GetObjectKind().SetGroupVersionKind(kv.GroupVersionKind)
	}
	kv.model.setDefaults(obj)
	return nil
}

// judgeStrictly treats unknown and doubled fields as the request's fieldValidation asks.
func (d *decoder) judgeStrictly(problems []error) error {
	switch {
	case len(problems) == 0 || d.validation == metav1.FieldValidationIgnore:
	case d.validation == metav1.FieldValidationStrict:
		return runtime.NewStrictDecodingError(problems)
	default:
		for _, problem := range problems {
			d.warn(problem.Error())
		}
	}
	return nil
}

// checkIdentity makes sure that obj is the object that the request names.
func (d *decoder) checkIdentity(obj object) error {
	if err := d.checkNamespace(obj); err != nil {
		return err
	}
	switch name := obj.GetName(); name {
	case d.Name:
		return nil
	case "":
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s based on URL) was undeterminable: name must be provided", d.Name))
	default:
		return apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", name, d.Name))
	}
}

func unsupportedMediaType(accepted ...string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Code:    http.StatusUnsupportedMediaType,
		Reason:  metav1.StatusReasonUnsupportedMediaType,
		Message: "the body of the request was in an unknown format - accepted media types include: " + strings.Join(accepted, ", "),
	}}
}

func decodeProtobuf(data []byte, into runtime.Object) error {
	gvk, raw, err := wire.Unwrap(data)
	if err != nil {
		return err
	}
	into.GetObjectKind().SetGroupVersionKind(gvk)
	return into.(message).Unmarshal(raw)
}
