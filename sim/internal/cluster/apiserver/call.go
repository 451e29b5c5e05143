package apiserver

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/version"
)

// call is what is known of one request. Every stage reads it, and it leads to nothing of the server.
type call struct {
	*Request
	ctx context.Context
	// user is who the request counts as, after tokens and impersonation.
	user User
	// kind is the resource that the request names, and body the kind that it
	// sends and gets back. They differ for a subresource such as scale.
	kind, body *kindVersion

	// The decoder sets the encoding of the answer, and the options of a write.
	encoding   encoding
	dryRun     bool
	manager    string
	validation string
	deletion   *metav1.DeleteOptions

	// content is that of a built-in object as field management saw it. What is stored shares most of it.
	content Object

	warnings []string
	// refusal is set by a step that cannot pass an unmodelled error up unharmed.
	refusal error
}

func (c *call) warn(warnings ...string) { c.warnings = append(c.warnings, warnings...) }

// AddWarning takes the warnings of Kubernetes' libraries.
func (c *call) AddWarning(_, text string) { c.warn(text) }

func (c *call) notFound() error { return apierrors.NewNotFound(c.kind.GroupResource(), c.Name) }

func (c *call) conflict(cause error) error {
	return apierrors.NewConflict(c.kind.GroupResource(), c.Name, cause)
}

func (c *call) refused(obj object, cause error) *apierrors.StatusError {
	return apierrors.NewForbidden(c.kind.GroupResource(), cmp.Or(obj.GetName(), obj.GetGenerateName(), "Unknown"), cause)
}

// ruledAs names the subresource whose rules a write follows. Scaling is an ordinary update.
func (c *call) ruledAs() string {
	if c.Subresource == "scale" {
		return ""
	}
	return c.Subresource
}

// contentType returns the media type of the body, without parameters.
func (c *call) contentType() string {
	mediaType, _, _ := strings.Cut(c.Header.Get("Content-Type"), ";")
	return cmp.Or(strings.TrimSpace(mediaType), runtime.ContentTypeJSON)
}

func (c *call) respond(status int, e *entry) *Response {
	response := &Response{Status: status, Header: c.encoding.header(), Object: e.fields()}
	if !c.ObjectOnly {
		response.Body = c.encoding.object(e)
	}
	return response
}

func (c *call) respondList(meta metav1.ListMeta, entries []*entry) *Response {
	return &Response{Status: http.StatusOK, Header: c.encoding.header(), Body: c.encoding.list(c.kind, meta, entries)}
}

func (c *call) warnIfDeprecated() {
	if c.kind.Group == "" && c.kind.Resource == "endpoints" {
		c.warn("v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice")
	}
	m, ok := c.kind.model.(*customModel)
	if !ok || !m.version.Deprecated {
		return
	}
	if m.version.DeprecationWarning != nil {
		c.warn(*m.version.DeprecationWarning)
		return
	}
	text := fmt.Sprintf("%s %s is deprecated", c.kind.GroupVersion(), c.kind.Kind.Kind)
	for _, other := range c.kind.resourceType.served {
		if !other.model.(*customModel).version.Deprecated && version.CompareKubeAwareVersionStrings(c.kind.Version, other.Version) < 0 {
			text += fmt.Sprintf("; use %s %s", other.GroupVersion(), other.Kind.Kind)
			break
		}
	}
	c.warn(text)
}

// checkNamespace puts obj in the namespace of the request, unless it names another.
func (c *call) checkNamespace(obj object) error {
	if own := obj.GetNamespace(); own != "" && c.Namespace != "" && own != c.Namespace {
		return apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	obj.SetNamespace(c.Namespace)
	return nil
}
