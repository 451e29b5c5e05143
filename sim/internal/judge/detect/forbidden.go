package detect

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

const forbiddenKind = "forbidden"

// forbidden finds the API calls that RBAC refused. Other causes of a 403, such
// as a terminating namespace, a webhook or an injected fault, need no rule.
type forbidden struct {
	findings *findings
	rules    []*missingRule
	byName   map[[3]string]*missingRule
	// indirect has the refusals that are about a right other than the call's own, by cause.
	indirect []*indirectRefusal
}

type indirectRefusal struct {
	words  string
	first  *trace.Event
	lifted bool
}

type missingRule struct {
	cluster, group, resource string
	verbs                    []string
	// first holds the first refusal of each verb.
	first []*trace.Event
	calls int
	// lifted says that the rule may have been granted since the last refusal.
	lifted bool
}

// indirect holds the words of refusals that are about a right other than the call's own.
var indirect = []string{
	"a resource you can't set finalizers on",
	"a resource you can't delete",
	"attempting to grant RBAC permissions not currently held",
}

func newForbidden(f *findings) *forbidden {
	return &forbidden{findings: f, byName: map[[3]string]*missingRule{}}
}

// refusedByRBAC reports whether an event is a call that a missing rule explains.
func refusedByRBAC(e *trace.Event) bool {
	call := e.Call
	return e.Type == trace.TypeCall && call.Service == "" && call.Status == http.StatusForbidden &&
		(strings.Contains(call.Error, `" cannot `) || indirectCause(call) != "")
}

func indirectCause(call *trace.Call) string {
	for _, words := range indirect {
		if strings.Contains(call.Error, words) && !strings.Contains(call.Error, "cannot find RESTMapping") {
			return words
		}
	}
	return ""
}

func (f *forbidden) observe(e *trace.Event, _ *request) {
	if e.Type == trace.TypeChange && e.Object.Group == rbacv1.GroupName && e.Change.New != nil {
		f.granted(e.Object.Cluster, e.Change.New)
	}
	if !refusedByRBAC(e) {
		return
	}
	if _, about, ok := strings.Cut(e.Call.Error, `" cannot `); ok {
		f.refused(e, about)
	}
	if words := indirectCause(e.Call); words != "" {
		f.refusedIndirectly(e, words)
	}
}

// granted takes a new or changed role or binding for the lifting of the refusals
// that it may concern. A call that is refused again takes that back.
func (f *forbidden) granted(cluster string, object map[string]any) {
	var role rbacv1.ClusterRole
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object, &role) // the server has validated it
	for _, rule := range f.rules {
		if rule.cluster != cluster {
			continue
		}
		rule.lifted = rule.lifted || object["roleRef"] != nil || slices.ContainsFunc(role.Rules, func(granted rbacv1.PolicyRule) bool {
			return slices.Contains(granted.Resources, rule.resource) || slices.Contains(granted.Resources, rbacv1.ResourceAll)
		})
	}
	for _, refusal := range f.indirect {
		refusal.lifted = refusal.lifted || refusal.first.Object.Cluster == cluster
	}
}

// refused reads the rule from the server's message, which may name another
// verb than the call's: an apply that creates needs create.
func (f *forbidden) refused(e *trace.Event, about string) {
	var verb, resource, group string
	if _, err := fmt.Sscanf(about, "%s resource %q in API group %q", &verb, &resource, &group); err != nil {
		return
	}
	rule := f.byName[[3]string{e.Object.Cluster, group, resource}]
	if rule == nil {
		rule = &missingRule{cluster: e.Object.Cluster, group: group, resource: resource}
		f.byName[[3]string{e.Object.Cluster, group, resource}] = rule
		f.rules = append(f.rules, rule)
	}
	rule.calls++
	rule.lifted = false
	if !slices.Contains(rule.verbs, verb) {
		rule.verbs, rule.first = append(rule.verbs, verb), append(rule.first, e)
	}
}

func (f *forbidden) refusedIndirectly(e *trace.Event, words string) {
	for _, refusal := range f.indirect {
		if refusal.words == words && refusal.first.Object.Cluster == e.Object.Cluster && refusal.first.Object.GroupKind() == e.Object.GroupKind() {
			refusal.lifted = false
			return
		}
	}
	f.indirect = append(f.indirect, &indirectRefusal{words: words, first: e})
}

func (f *forbidden) finish(time.Duration) {
	for _, refusal := range f.indirect {
		e := refusal.first
		f.findings.add(forbiddenKind, e.Object.GroupKind().String()+refusal.words+e.Object.Cluster, e.Object.String(), func() Finding {
			advice := map[string]string{
				indirect[0]: "add update on the finalizers subresource of the owner's kind",
				indirect[1]: "add delete on " + e.Call.Resource,
				indirect[2]: "give the manager the rules that it grants",
			}[refusal.words]
			return Finding{
				Broken: !refusal.lifted, Controller: e.Controller, AtSeconds: e.At.Seconds(), Evidence: describe(e),
				Message: fmt.Sprintf("%s; %s", strings.Join(strings.Fields(e.Call.Error), " "), advice),
			}
		})
	}
	for _, rule := range f.rules {
		e := rule.first[0]
		f.findings.add(forbiddenKind, rule.group+" "+rule.resource+" "+rule.cluster, e.Object.String(), func() Finding {
			verbs := slices.Sorted(slices.Values(rule.verbs))
			calls := fmt.Sprintf("%d calls", rule.calls)
			if rule.calls == 1 {
				calls = "1 call"
			}
			return Finding{
				Broken: !rule.lifted, Controller: e.Controller, AtSeconds: e.At.Seconds(), Evidence: describe(rule.first...),
				Message: fmt.Sprintf("RBAC does not let the manager %s %s, and refused %s; add the rule {apiGroups: [%q], resources: [%s], verbs: [%s]}",
					strings.Join(verbs, " or "), rule.resource+trace.InCluster(rule.cluster), calls, rule.group, rule.resource, strings.Join(verbs, ", ")),
			}
		})
	}
}
