package scenario

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

var behaviorShape = StructOf([]Key{
	{"latency", ADelay, "How long a call takes. Without it, a service answers at once, and an operation has the latency of its service."},
	{"rateLimit", StructOf(
		Key{"perSecond!", NumberIn(0, math.MaxInt32), "The number of tokens that are added each second."},
		Key{"burst", IntegerIn(1, math.MaxInt32), "The size of the bucket. The default is one second's worth of tokens."},
	), "A token bucket. A call that finds it empty is answered with 429."},
}...)

var serviceShape = behaviorShape.With([]Key{
	{"operations", MapOf(behaviorShape.With(OptionalNames)), "Settings for single operations, by name. An operation's latency replaces that of the service, and both rate limits apply."},
	{"settings", AnyMap, "The settings that are passed to the service's Go model."},
	{"hosts", OneOrMore(AText), "The host names under which HTTP clients reach the service."},
	{"replies", listOf(StructOf(
		Key{"method", AText, "Selects requests with this HTTP method."},
		Key{"path", AText, "Selects requests whose path matches this pattern. A `*` matches within one path segment."},
		Key{"operation", AText, "The name by which measures and faults select the call. The default is the HTTP method."},
		Key{"status", IntegerIn(200, 599), "The HTTP status code. The default is `200`."},
		Key{"headers", MapOf(AText), "The response headers."},
		Key{"body", anything, "The response body. A string is sent as it is, and a map or a list as JSON."},
	)), "Canned replies for a service that has no Go model. The first matching reply answers."},
}...)

func (r sectionReader) readServices(n *Node) {
	r.plan.Services = map[string]Service{}
	unnamed := slices.DeleteFunc(slices.Clone(r.in.Models), func(model string) bool { return n.Get(model) != nil })
	hosts := map[string]string{}
	for _, e := range entries(n) {
		name, v := e.Key.Text, e.Value
		s := Service{
			Pos: e.Key.Pos, Behaviour: r.behavior(e), Operations: map[string]Behaviour{},
			Settings: SettingsAt(v, "settings"),
		}
		for _, operation := range entries(v.Get("operations")) {
			s.Operations[operation.Key.Text] = r.behavior(operation)
			r.by, r.optional = ByService, Flag(operation.Value.Get("optional"))
			r.mention(operation.Key, Name{Of: OperationName, Service: name, Text: operation.Key.Text})
			r.by = ByStep
		}
		for _, host := range items(v.Get("hosts")) {
			lower := strings.ToLower(host.Text)
			if other, taken := hosts[lower]; taken {
				r.Fail(host, "the host %q already belongs to the service %q", host.Text, other)
			} else if lower == "" || strings.ContainsAny(lower, "/ ") {
				r.Fail(host, "hosts: expected a host name such as api.example.com, found %s", host.Describe())
			}
			hosts[lower], s.Hosts = name, append(s.Hosts, lower)
		}
		for _, reply := range items(v.Get("replies")) {
			s.Replies = append(s.Replies, r.reply(reply))
		}
		_, hasSettings := s.Settings.Given()
		near, isNear := input.Nearest(name, unnamed)
		switch modeled := slices.Contains(r.in.Models, name); {
		case name == APIService:
			r.Fail(e.Key, "%q stands for the API server, whose latency is under cluster; give the service another name", name)
		case modeled && len(s.Replies) > 0:
			r.Fail(FirstOf(v, "replies"), "the service %q has a model, which answers in place of replies", name)
		case !modeled && isNear:
			r.Fail(e.Key, "%s; if they are two services, list %q here too", input.Unknown("service", name, unnamed), near)
		case !modeled && hasSettings:
			r.Fail(FirstOf(v, "settings"), "settings go to a service's model: %s", input.Unknown("model", name, r.in.Models))
		}
		r.plan.Services[name] = s
	}
}

func (r sectionReader) behavior(e yamldoc.Entry) Behaviour {
	b := Behaviour{Pos: e.Key.Pos, Latency: r.Delay(e.Value.Get("latency"))}
	if limit := e.Value.Get("rateLimit"); limit != nil {
		rate := Number(limit.Get("perSecond"), 0)
		if rate == 0 {
			r.Fail(limit, "perSecond must be above zero; for a service that refuses every call, use a fault")
		}
		b.RateLimit = &RateLimit{PerSecond: rate, Burst: Integer(limit.Get("burst"), int(math.Ceil(rate)))}
	}
	return b
}

func (r sectionReader) reply(n *Node) Reply {
	reply := Reply{
		Method: strings.ToUpper(Text(n.Get("method"))), Path: r.Pattern(n.Get("path")), Operation: Text(n.Get("operation")),
		Status: Integer(n.Get("status"), http.StatusOK), Headers: map[string]string{},
	}
	for _, e := range entries(n.Get("headers")) {
		reply.Headers[http.CanonicalHeaderKey(e.Key.Text)] = e.Value.Text
	}
	switch body := n.Get("body"); {
	case body == nil, body.Kind == yamldoc.Null:
	case body.Scalar():
		reply.Body = []byte(body.Text)
	default:
		v, err := openValue(body)
		if r.keep(err) {
			reply.Body, err = json.Marshal(v)
			r.keep(err)
		}
		reply.Headers["Content-Type"] = cmp.Or(reply.Headers["Content-Type"], "application/json")
	}
	return reply
}

// service reads the name of a service that is called.
func (r *Reader) service(n *Node) string {
	if _, declared := r.plan.Services[n.Text]; declared || slices.Contains(r.in.Models, n.Text) {
		return n.Text
	}
	all := slices.AppendSeq(append(slices.Clone(r.in.Models), APIService), maps.Keys(r.plan.Services))
	if _, near := input.Nearest(n.Text, all); near || n.Text == "" {
		r.Fail(n, "%s; if it is another service, list it under services", input.Unknown("service", n.Text, all))
	} else if _, noted := r.plan.Undeclared[n.Text]; !noted && !r.running {
		r.plan.Undeclared[n.Text] = n.Pos
	}
	return n.Text
}

// Model reads the name of a service that must have a model.
func (r *Reader) Model(n *Node) string {
	if Known(n) && !slices.Contains(r.in.Models, n.Text) {
		r.Fail(n, "this needs a service that has a model: %s", input.Unknown("model", n.Text, r.in.Models))
	}
	return Text(n)
}
