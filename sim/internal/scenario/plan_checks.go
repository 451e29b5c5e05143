package scenario

import (
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
)

// Measure is one entry of `measures`. Type says which other fields count.
type Measure struct {
	Pos  input.Pos
	Name string
	// Type is count, sum, created, changed, deleted, wait, calls, state or metric.
	Type string
	// Better is the direction that the scenario states for the gate, if it states one.
	Better string

	// Objects is for count, sum, created, changed, deleted and wait.
	Objects Objects
	// Of is for sum, Until for wait, and By for every type with Objects but wait.
	Of, By, Until Expr

	Calls Calls

	// Service and Key are for state.
	Service, Key string

	// Metric and Labels are for metric: the sum of the controller's Prometheus
	// series that have this name and these labels.
	Metric string
	Labels map[string]string
}

// Calls chooses attempts. Empty parts match all.
type Calls struct {
	// Service is empty for the API server, whose verbs are then the Operations.
	Service     string
	Operations  []string
	Statuses    []int
	Kind        *catalog.Kind
	Namespace   string
	Name        string
	Subresource *string
}

// Converged is the `converged` check.
type Converged struct {
	When Expr
	// IgnoreBlips is the longest stretch of false that does not count.
	IgnoreBlips time.Duration
	// RecoveryFrom, if given, is the time from which recovery is counted.
	RecoveryFrom *time.Duration
}

// Check is one entry of `invariants` or `expect`.
type Check struct {
	Name string
	Expr Expr
}
