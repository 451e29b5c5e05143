package scenario

import (
	"fmt"
	"path"
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// APIService is the name under which the API server may stand as a service.
const APIService = "api"

// Calls chooses attempts. Empty parts match all.
type Calls struct {
	Program string
	// Cluster is never a choice of all: empty, it is the main one.
	Cluster string
	// Service is empty for the API server, whose verbs are then the Operations.
	Service     string
	Operations  []string
	Statuses    []int
	Kind        *catalog.Kind
	Namespace   string
	Name        string
	Subresource *string
}

// Matches reports whether a call is chosen, whatever its caller and its object.
func (c *Calls) Matches(call *trace.Call) bool {
	return c.Service == call.Service &&
		(len(c.Operations) == 0 || slices.Contains(c.Operations, call.Operation)) &&
		(len(c.Statuses) == 0 || slices.Contains(c.Statuses, call.Status)) &&
		(c.Subresource == nil || *c.Subresource == call.Subresource)
}

// MatchesActor reports whether the calls of an actor are chosen.
func (c *Calls) MatchesActor(actor string) bool {
	return c.Program == "" || c.Program == trace.ProgramOf(actor)
}

// MatchesObject reports whether calls about an object are chosen.
func (c *Calls) MatchesObject(object trace.Ref) bool {
	return c.Cluster == object.Cluster && (c.Kind == nil || c.Kind.Covers(object.GroupKind())) &&
		(c.Namespace == "" || c.Namespace == object.Namespace) && (c.Name == "" || c.Name == object.Name)
}

// SomeCalls has the keys that choose calls, for a fault or a measure.
var SomeCalls = StructOf([]Key{
	{"program", AText, "Selects the calls that this program makes."},
	clusterKey,
	{"service", AText, "Selects calls to this service. The name `api` stands for the API server. The default is `api`."},
	{"operation", OneOrMore(AText), "Selects these operations of the service."},
	{"verb", OneOrMore(anAPIVerb), "Selects API calls with these verbs. `write` stands for every verb that changes something, and `*` for all verbs."},
	{"kind", AText, "Selects API calls on this kind."},
	{"namespace", AText, "Selects API calls in this namespace."},
	{"name", AText, "Selects API calls on the object with this name."},
	{"subresource", AText, "Selects API calls on this subresource. An empty string selects calls on the object itself."},
}...)

// Calls reads SomeCalls.
func (r *Reader) Calls(n *Node) Calls {
	service, operation, verb := n.Get("service"), n.Get("operation"), n.Get("verb")
	program := r.Program(n.Get("program"))
	if service != nil && !Known(service) {
		return Calls{}
	}
	if service != nil && service.Text != APIService {
		c, foreign := Calls{Program: program, Operations: texts(operation)}, []string{"verb", "subresource"}
		if r.plan.Services[service.Text].ofPods {
			c.Cluster, c.Namespace, c.Name = r.Cluster(n), r.filter(n, "namespace"), r.filter(n, "name")
			if kind := n.Get("kind"); Known(kind) && kind.Text != "Pod" {
				r.Fail(kind, "the calls of service: %s are all on the kind Pod", service.Text)
			}
			r.checkScope(nil, c.Cluster, n)
		} else {
			foreign = append(foreign, "cluster", "kind", "namespace", "name")
		}
		if other := FirstOf(n, foreign...); other != nil {
			r.Fail(other, "%s chooses calls to the API server, so it cannot go with service: %s", other.Text, service.Text)
		}
		for _, item := range r.Choices(operation) {
			r.mention(item, Name{Of: OperationName, Service: service.Text, Text: item.Text})
		}
		c.Service = r.service(service)
		return c
	}
	if operation != nil {
		if verb != nil {
			r.Fail(operation, "for the API server operation and verb are the same; give one")
		} else if err := OneOrMore(anAPIVerb).check(operation, "operation", final); err != nil && service == nil {
			r.keep(fmt.Errorf("%w; to choose calls to a service, add service", err))
		}
		verb = operation
	}
	c := Calls{Program: program, Operations: r.apiVerbs(verb), Kind: r.kind(n.Get("kind")), Namespace: r.filter(n, "namespace"), Name: r.filter(n, "name")}
	c.Subresource = r.subresource(c.Kind, n.Get("subresource"))
	c.Cluster = r.Cluster(n)
	r.checkScope(c.Kind, c.Cluster, n)
	return c
}

// Pattern reads a path.Match pattern for a URL's path.
func (r *Reader) Pattern(n *Node) string {
	if !Known(n) {
		return ""
	}
	if _, err := path.Match(n.Text, ""); err != nil {
		r.Fail(n, "path: %w", err)
	}
	if !path.IsAbs(n.Text) {
		r.Fail(n, "path: %q would match nothing, since a path starts with /", n.Text)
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
func (r *Reader) subresource(k *catalog.Kind, n *Node, also ...string) *string {
	if !Known(n) {
		return nil
	}
	has := append(subresources(k), also...)
	if n.Text != "" && !slices.Contains(has, n.Text) {
		what := "subresource"
		if k != nil {
			what = k.Kind + " subresource"
		}
		r.Fail(n, "%s", input.Unknown(what, n.Text, has))
	}
	name := n.Text
	return &name
}

var (
	readVerbs  = []string{"get", "list", "watch"}
	writeVerbs = []string{"create", "update", "patch", "delete", "deletecollection"}
	anAPIVerb  = OneOf("API verb", slices.Concat(readVerbs, writeVerbs, []string{"write", "*"})...)
)

// apiVerbs reads one or a list, with `write` and `*` spelled out.
func (r *Reader) apiVerbs(n *Node) []string {
	var all []string
	for _, item := range r.Choices(n) {
		if !r.keep(anAPIVerb.check(item, "verb", final)) || !Known(item) {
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

// Choices reads one or a list. An empty list would be taken for all.
func (r *Reader) Choices(n *Node) []*Node {
	all := items(n)
	if Known(n) && (len(all) == 0 || slices.ContainsFunc(all, func(item *Node) bool { return item.Scalar() && item.Text == "" })) {
		r.Fail(n, "this is empty, and so matches nothing")
	}
	return all
}
