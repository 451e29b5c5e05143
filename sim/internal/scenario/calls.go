package scenario

import (
	"fmt"
	"path"
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// apiService is the name under which the API server may stand as a service.
const apiService = "api"

// callKeys choose calls, for a fault or a measure.
var callKeys = []key{
	{"service", aText, "The service that is called. Without it, or as api, the API server."},
	{"operation", oneOrMore(aText), "Only these operations of the service."},
	{"verb", oneOrMore(anAPIVerb), "Only these API verbs; write stands for all that change something."},
	{"kind", aText, "Only API calls on this kind."},
	{"namespace", aText, "Only API calls in this namespace."},
	{"name", aText, "Only API calls on the object of this name."},
	{"subresource", aText, "Only API calls on this subresource; \"\" is the object itself."},
}

func (r *reader) calls(n *node) Calls {
	service, operation, verb := n.Get("service"), n.Get("operation"), n.Get("verb")
	if service != nil && !known(service) {
		return Calls{}
	}
	if service != nil && service.Text != apiService {
		if other := firstOf(n, "verb", "kind", "namespace", "name", "subresource"); other != nil {
			r.fail(other, "%s chooses calls to the API server, so it cannot go with service: %s", other.Text, service.Text)
		}
		for _, item := range r.choices(operation) {
			r.mention(item, Name{Of: OperationName, Service: service.Text, Text: item.Text})
		}
		return Calls{Service: r.service(service), Operations: texts(operation)}
	}
	if operation != nil {
		if verb != nil {
			r.fail(operation, "for the API server operation and verb are the same; give one")
		} else if err := oneOrMore(anAPIVerb).check(operation, "operation", final); err != nil && service == nil {
			r.keep(fmt.Errorf("%w; to choose calls to a service, add service", err))
		}
		verb = operation
	}
	c := Calls{Operations: r.apiVerbs(verb), Kind: r.kind(n.Get("kind")), Namespace: r.filter(n, "namespace"), Name: r.filter(n, "name")}
	c.Subresource = r.subresource(c.Kind, n.Get("subresource"))
	r.checkScope(c.Kind, n)
	return c
}

// pattern reads a path.Match pattern for a URL's path.
func (r *reader) pattern(n *node) string {
	if !known(n) {
		return ""
	}
	if _, err := path.Match(n.Text, ""); err != nil {
		r.fail(n, "path: %w", err)
	}
	if !path.IsAbs(n.Text) {
		r.fail(n, "path: %q would match nothing, since a path starts with /", n.Text)
	}
	return n.Text
}

// otherSubresources are those of built-in kinds beyond status and scale.
var otherSubresources = map[string][]string{
	"Pod":                       {"attach", "binding", "ephemeralcontainers", "eviction", "exec", "log", "portforward", "proxy", "resize"},
	"Node":                      {"proxy"},
	"Service":                   {"proxy"},
	"ServiceAccount":            {"token"},
	"Namespace":                 {"finalize"},
	"CertificateSigningRequest": {"approval"},
}

// subresources names those of k, or of any kind if k is nil.
func subresources(k *catalog.Kind) []string {
	var has []string
	if k == nil || k.Status {
		has = append(has, "status")
	}
	if k == nil || k.Scale {
		has = append(has, "scale")
	}
	for kind, others := range otherSubresources {
		if k == nil || k.CRD == nil && k.Kind == kind {
			has = append(has, others...)
		}
	}
	return has
}

// subresource reads the name of a subresource of k, or of any kind if k is nil.
// The empty name is the object itself.
func (r *reader) subresource(k *catalog.Kind, n *node, also ...string) *string {
	if !known(n) {
		return nil
	}
	has := append(subresources(k), also...)
	if n.Text != "" && !slices.Contains(has, n.Text) {
		what := "subresource"
		if k != nil {
			what = k.Kind + " subresource"
		}
		r.fail(n, "%s", input.Unknown(what, n.Text, has))
	}
	name := n.Text
	return &name
}

var (
	readVerbs  = []string{"get", "list", "watch"}
	writeVerbs = []string{"create", "update", "patch", "delete", "deletecollection"}
	anAPIVerb  = oneOf("API verb", slices.Concat(readVerbs, writeVerbs, []string{"write", "*"})...)
)

// apiVerbs reads one or a list, with `write` and `*` spelled out.
func (r *reader) apiVerbs(n *node) []string {
	var all []string
	for _, item := range r.choices(n) {
		if !r.keep(anAPIVerb.check(item, "verb", final)) || !known(item) {
			continue
		}
		meant := []string{item.Text}
		switch item.Text {
		case "write":
			meant = writeVerbs
		case "*":
			meant = slices.Concat(readVerbs, writeVerbs)
		}
		for _, verb := range meant {
			if !slices.Contains(all, verb) {
				all = append(all, verb)
			}
		}
	}
	return all
}

// choices reads one or a list. An empty list would be taken for all.
func (r *reader) choices(n *node) []*node {
	all := items(n)
	if known(n) && (len(all) == 0 || slices.ContainsFunc(all, func(item *node) bool { return item.Scalar() && item.Text == "" })) {
		r.fail(n, "this is empty, and so matches nothing")
	}
	return all
}
