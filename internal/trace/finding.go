package trace

// Finding is a fault that no check asked about.
type Finding struct {
	Kind       string
	Message    string
	Controller string
	Object     string
	AtSeconds  float64
	Evidence   []string
	// Broken says that a right controller cannot give this finding, so that it
	// fails a run unless the scenario says otherwise.
	Broken bool
}
