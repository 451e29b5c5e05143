package detect

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

const forbiddenKind = "forbidden"

// forbidden finds the API calls that RBAC refused. Other causes of a 403, such
// as a terminating namespace, a webhook or an injected fault, need no rule.
type forbidden struct {
	findings *findings
	rules    []*missingRule
	byName   map[[2]string]*missingRule
}

type missingRule struct {
	group, resource string
	verbs           []string
	// first holds the first refusal of each verb.
	first []*trace.Event
	calls int
}

// indirect holds the words of refusals that are about a right other than the call's own.
var indirect = []string{
	"a resource you can't set finalizers on",
	"a resource you can't delete",
	"attempting to grant RBAC permissions not currently held",
}

func newForbidden(f *findings) *forbidden {
	return &forbidden{findings: f, byName: map[[2]string]*missingRule{}}
}

func (f *forbidden) observe(e *trace.Event, _ *request) {
	call := e.Call
	if e.Type != trace.TypeCall || call.Service != "" || call.Status != http.StatusForbidden {
		return
	}
	if _, about, ok := strings.Cut(call.Error, `" cannot `); ok {
		f.refused(e, about)
	}
	for _, words := range indirect {
		if strings.Contains(call.Error, words) && !strings.Contains(call.Error, "cannot find RESTMapping") {
			f.refusedIndirectly(e, words)
		}
	}
}

// refused reads the rule from the server's message, which may name another
// verb than the call's: an apply that creates needs create.
func (f *forbidden) refused(e *trace.Event, about string) {
	var verb, resource, group string
	if _, err := fmt.Sscanf(about, "%s resource %q in API group %q", &verb, &resource, &group); err != nil {
		return
	}
	rule := f.byName[[2]string{group, resource}]
	if rule == nil {
		rule = &missingRule{group: group, resource: resource}
		f.byName[[2]string{group, resource}] = rule
		f.rules = append(f.rules, rule)
	}
	rule.calls++
	if !slices.Contains(rule.verbs, verb) {
		rule.verbs, rule.first = append(rule.verbs, verb), append(rule.first, e)
	}
}

func (f *forbidden) refusedIndirectly(e *trace.Event, words string) {
	f.findings.add(forbiddenKind, e.Object.GroupKind().String()+words, e.Object.String(), func() Finding {
		advice := map[string]string{
			indirect[0]: "add update on the finalizers subresource of the owner's kind",
			indirect[1]: "add delete on " + e.Call.Resource,
			indirect[2]: "give the manager the rules that it grants",
		}[words]
		return Finding{
			Controller: e.Controller, AtSeconds: e.At.Seconds(), Evidence: describe(e),
			Message: fmt.Sprintf("%s; %s", strings.Join(strings.Fields(e.Call.Error), " "), advice),
		}
	})
}

func (f *forbidden) finish(time.Duration) {
	for _, rule := range f.rules {
		e := rule.first[0]
		f.findings.add(forbiddenKind, rule.group+" "+rule.resource, e.Object.String(), func() Finding {
			verbs := slices.Sorted(slices.Values(rule.verbs))
			calls := fmt.Sprintf("%d calls", rule.calls)
			if rule.calls == 1 {
				calls = "1 call"
			}
			return Finding{
				Controller: e.Controller, AtSeconds: e.At.Seconds(), Evidence: describe(rule.first...),
				Message: fmt.Sprintf("RBAC does not let the manager %s %s, and refused %s; add the rule {apiGroups: [%q], resources: [%s], verbs: [%s]}",
					strings.Join(verbs, " or "), rule.resource, calls, rule.group, rule.resource, strings.Join(verbs, ", ")),
			}
		})
	}
}
