package apiserver

import (
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// subresource is a path below an object.
type subresource struct {
	name string
	// body is nil if the subresource takes the object itself.
	body func() *form
	// verbs is nil for one that a real server has and this one does not model.
	verbs map[string]handler
}

var (
	scaleForm    = payloadForm("autoscaling/v1", "Scale")
	evictionForm = payloadForm("policy/v1", "Eviction")
	bindingForm  = payloadForm("v1", "Binding")
	tokenForm    = payloadForm("authentication.k8s.io/v1", "TokenRequest")
)

func (f *form) subresources() []subresource {
	var all []subresource
	if f.Status || f.Scale {
		verbs := map[string]handler{"get": (*call).get, "update": (*call).update, "patch": (*call).patch}
		if f.Status {
			all = append(all, subresource{name: "status", verbs: verbs})
		}
		if f.Scale {
			all = append(all, subresource{name: "scale", body: scaleForm, verbs: verbs})
		}
	}
	switch f.GroupResource() {
	case namespaces:
		return append(all, subresource{name: "finalize", verbs: map[string]handler{"update": (*call).update}})
	case serviceAccounts:
		return append(all, subresource{name: "token", body: tokenForm, verbs: map[string]handler{"create": (*call).issueToken}})
	case pods:
		return append(all,
			subresource{name: "binding", body: bindingForm, verbs: map[string]handler{"create": (*call).answer}},
			subresource{name: "eviction", body: evictionForm, verbs: map[string]handler{"create": (*call).evict}},
			subresource{name: "attach"}, subresource{name: "ephemeralcontainers"}, subresource{name: "exec"}, subresource{name: "log"},
			subresource{name: "portforward"}, subresource{name: "proxy"}, subresource{name: "resize"})
	case schema.GroupResource{Resource: "nodes"}, schema.GroupResource{Resource: "services"}:
		return append(all, subresource{name: "proxy"})
	case schema.GroupResource{Group: "certificates.k8s.io", Resource: "certificatesigningrequests"}:
		return append(all, subresource{name: "approval"})
	default:
		return all
	}
}

func (c *call) routeSubresource() (handler, error) {
	all := c.kind.subresources()
	i := slices.IndexFunc(all, func(s subresource) bool { return s.name == c.Subresource })
	switch {
	case i < 0 && c.kind.CRD != nil:
		return nil, c.notFound()
	case i < 0:
		return nil, errNoSuchPath
	case all[i].verbs == nil:
		return nil, unmodelled("the subresource %s/%s", c.Resource.Resource, c.Subresource)
	case all[i].verbs[c.Verb] == nil && c.kind.CRD != nil:
		return nil, apierrors.NewMethodNotSupported(c.kind.GroupResource(), c.Verb)
	case all[i].verbs[c.Verb] == nil:
		return nil, errNoSuchMethod
	case all[i].body != nil:
		c.body = all[i].body()
	}
	return all[i].verbs[c.Verb], nil
}
