package measure

import (
	"net/http"
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// Errors is the built-in measure of failed reconciles.
const Errors = "errors"

const evictions = "evictions"

var mutatingVerbs = []string{"create", "update", "patch", "delete", "deletecollection"}

func (s *Set) addBuiltIn() {
	s.addCounter("reconciles", trace.TypeReconcileStart, func(*trace.Event) bool { return true })
	s.addCounter(Errors, trace.TypeReconcileEnd, func(e *trace.Event) bool {
		return e.Outcome != nil && (e.Outcome.Error != "" || e.Outcome.Panic != "")
	})
	s.addCounter("writes", trace.TypeCall, func(e *trace.Event) bool {
		return e.Call.Writes() && slices.Contains(mutatingVerbs, e.Call.Operation) && !e.Object.Bookkeeping()
	})
}

func (s *Set) addEvictions() {
	s.addCounter(evictions, trace.TypeCall, func(e *trace.Event) bool {
		call := e.Call
		return call.Service == "" && call.Resource == "pods" && call.Subresource == "eviction" && !call.DryRun &&
			call.Status >= http.StatusOK && call.Status < http.StatusMultipleChoices
	})
}
