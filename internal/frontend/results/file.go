// Package results owns the file that `-o json` writes, and the names of runs.
package results

import (
	"encoding/json"
	"io"
	"slices"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/sim"
)

// File is the results of one command.
type File struct {
	Header
	// Shard is set if the command made only its share of the runs.
	Shard *Shard `json:"shard,omitempty"`
	// Until is the virtual time at which the runs were stopped, if they were.
	Until string `json:"until,omitempty"`
	// Unfinished counts the runs that an interrupt or an error left without a result.
	Unfinished int           `json:"unfinished,omitempty"`
	Runs       []*sim.Result `json:"runs"`
}

// Write writes the file, with its header.
func (f File) Write(w io.Writer) error {
	f.Header = Header{APIVersion: APIVersion, Kind: "Results"}
	if f.Runs == nil {
		f.Runs = []*sim.Result{}
	}
	return Encode(w, f)
}

// Read reads a results file. Name is for messages.
func Read(name string, data []byte) (*File, error) {
	var f File
	if err := Decode(name, data, "Results", &f); err != nil {
		return nil, err
	}
	pos := input.Pos{File: name}
	if f.Runs == nil {
		return nil, pos.Errorf(`there is no "runs" list`)
	}
	seen := map[Key]bool{}
	for i, run := range f.Runs {
		if run == nil || run.Scenario == "" || run.Variant == "" || run.Metrics == nil {
			return nil, pos.Errorf("run %d lacks its scenario, variant or metrics", i+1)
		}
		key := KeyOf(run)
		if seen[key] {
			return nil, pos.Errorf("it holds %s twice", key)
		}
		seen[key] = true
	}
	return &f, nil
}

// Partial reports whether any run was stopped early.
func (f File) Partial() bool {
	return f.Until != "" || slices.ContainsFunc(f.Runs, func(r *sim.Result) bool { return r.Partial })
}

// Encode writes v as indented JSON that is safe on a terminal.
func Encode(w io.Writer, v any) error {
	encoder := json.NewEncoder(printable.Writer(w))
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(v)
}
