package sim

// Result is the outcome of one run. It holds no wall time, host name or path,
// so its JSON is the same on every machine.
type Result struct {
	Scenario string `json:"scenario"`
	Variant  string `json:"variant"`
	Seed     int64  `json:"seed"`
	// Set holds the params that were overridden for this run.
	Set map[string]string `json:"set,omitempty"`
	// Passed says that the failing checks are exactly the variant's `fails`.
	Passed bool `json:"passed"`
	// Partial says that --until stopped the run. Passed then speaks only of the
	// invariants, and the figures are those of that moment.
	Partial bool `json:"partial,omitempty"`
	// ConvergenceSeconds is the moment from which `converged` stayed true. It is
	// nil if it did not, or if the scenario has no such check.
	ConvergenceSeconds *float64 `json:"convergenceSeconds"`
	// RecoverySeconds is the length of the last stretch in which `converged`
	// was false. It is nil when ConvergenceSeconds is.
	RecoverySeconds *float64 `json:"recoverySeconds"`
	// Metrics holds each measure's final value, with the built-in reconciles,
	// errors, writes and evictions. A measure with `by` gives its total, and a
	// `wait` its longest wait in seconds.
	Metrics map[string]float64 `json:"metrics"`
	// Better holds the direction of each measure that states one.
	Better map[string]string `json:"better,omitempty"`
	// Show names the metrics that the scenario is about.
	Show     []string  `json:"show,omitempty"`
	Checks   []Check   `json:"checks"`
	Findings []Finding `json:"findings"`
	// Lacks names the figures that a program cannot give, because ctrlsim does not know the
	// version of a library in it: "reconciles", "errors" or "metrics". They are not in Metrics.
	Lacks []string `json:"lacks,omitempty"`
	// Log has the last lines that the programs printed, in a run that did not pass.
	Log []string `json:"log,omitempty"`
	// StartupLines has the indexes in Log of what a process printed before its first reconcile,
	// unless it never reconciled or it exited by itself. Stored results do not have it.
	StartupLines []int `json:"-"`
	// TraceHash identifies what happened, event by event.
	TraceHash string `json:"traceHash"`
	// ScenarioHash changes when the meaning of the scenario's variant does.
	ScenarioHash string `json:"scenarioHash"`
	// Build is "plain" or "patched": the Go runtime that made the result.
	Build string `json:"build"`
	// Backend is "envtest" for a run on a real API server, and else empty.
	Backend string `json:"backend,omitempty"`
}

// Check is the verdict on one check. Only a failed one has a story.
type Check struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	// MustFail says that the variant lists the check under `fails`.
	MustFail bool `json:"mustFail,omitempty"`
	// Expected is the check's expression, or what was expected in words.
	Expected string `json:"expected,omitempty"`
	// Message says what was seen instead.
	Message string `json:"message,omitempty"`
	// AtSeconds is when it was seen.
	AtSeconds *float64 `json:"atSeconds,omitempty"`
	// Events are the last few events that led there, oldest first.
	Events []string `json:"events,omitempty"`
	// Parts are the pieces of the expression that failed, with their values.
	Parts []string `json:"parts,omitempty"`
	// Suspects are the objects behind the measures in those parts.
	Suspects []Suspect `json:"suspects,omitempty"`
}

// Suspect is an object that a failed check is about.
type Suspect struct {
	// Object is such as "Pod shop/web", and Reason says what it has to do with the check.
	Object string `json:"object"`
	Reason string `json:"reason"`
	// Fields are those that the check's measures read of it, with their values.
	Fields []string `json:"fields,omitempty"`
	// Writes has the write that set them, and any later one that was refused.
	Writes []string `json:"writes,omitempty"`
}

// Finding is a problem that no check asked about.
type Finding struct {
	Kind       string  `json:"kind"`
	Message    string  `json:"message"`
	Controller string  `json:"controller,omitempty"`
	Object     string  `json:"object,omitempty"`
	AtSeconds  float64 `json:"atSeconds"`
	// Evidence holds the events, or the stack, that show it.
	Evidence []string `json:"evidence,omitempty"`
}
