package app

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/internal/explore"
	"github.com/ctrlsim/ctrlsim/internal/endstate"
	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/reports"
	"github.com/ctrlsim/ctrlsim/sim"
)

const searchedKind = "Exploration"

// searched is what explore prints, for one search or for the shards of one.
type searched struct {
	results.Header
	Case             string         `json:"case"`
	Shard            *results.Shard `json:"shard,omitempty"`
	explore.Coverage `json:"coverage"`
	Omitted          []explore.Omission `json:"leftOut,omitempty"`
	Finds            []found            `json:"finds"`
	// GoOn has the command that continues each search without a find.
	GoOn []string `json:"goOn,omitempty"`
}

// found is a find. It has a Result, or else an Error that kept the run from finishing.
type found struct {
	Run          int                   `json:"run"`
	Seed         int64                 `json:"seed"`
	OtherVariant string                `json:"otherVariant,omitempty"`
	AsWritten    bool                  `json:"asWritten,omitempty"`
	Faults       []string              `json:"faults,omitempty"`
	ShrunkFrom   int                   `json:"shrunkFrom,omitempty"`
	Differences  []endstate.Difference `json:"differences,omitempty"`
	Result       *sim.Result           `json:"result,omitempty"`
	Error        string                `json:"error,omitempty"`
	Replay       string                `json:"replay"`

	err error
}

// tell prints it. Its error gives the exit code.
func (s searched) tell(c *cli, as format) error {
	var errs []error
	if s.Header = (results.Header{APIVersion: results.APIVersion, Kind: searchedKind}); as == formatJSON {
		s.Finds = append([]found{}, s.Finds...)
		errs = append(errs, results.Encode(c.stdout, s))
	} else {
		errs = append(errs, s.writeTable(c))
	}
	for _, f := range s.Finds {
		if f.Result == nil {
			errs = append(errs, fmt.Errorf("%w\nreplay: %s", cmp.Or(f.err, errors.New(f.Error)), f.Replay))
		}
	}
	if err := errors.Join(errs...); err != nil || len(s.Finds) == 0 {
		return err
	}
	return exitFailed
}

func (s searched) writeTable(c *cli) error {
	text := s.coverageText()
	if len(s.Finds) == 0 {
		text += "\n" + s.nothingFound()
		for _, command := range s.GoOn {
			text += "go on: " + printable.Line(command) + "\n"
		}
	}
	errs := []error{c.print(text)}
	for _, f := range s.Finds {
		if errs = append(errs, c.print(f.text())); f.Result != nil {
			errs = append(errs, reports.Table(c.stdout, []*sim.Result{f.Result}, func(*sim.Result) string { return f.Replay }))
		}
	}
	return errors.Join(errs...)
}

// checkSearchFormat refuses what a search cannot be written as.
func checkSearchFormat(as format, junit string) error {
	if as == formatMarkdown || junit != "" {
		return input.Errorf("a search is written as a table or as JSON; for Markdown or JUnit, run the scenario that --out writes")
	}
	return nil
}

func isSearched(data []byte) bool {
	var header results.Header
	start := max(0, slices.Index(data, '{')) // after a byte-order mark
	return json.Unmarshal(data[start:], &header) == nil && header.Kind == searchedKind
}

// mergeSearches joins the shards of a search.
func mergeSearches(paths []string, files [][]byte) (*searched, error) {
	shards := make([]searched, len(paths))
	var shares []results.Named
	for i, path := range paths {
		if err := results.Decode(path, files[i], searchedKind, &shards[i]); err != nil {
			return nil, err
		}
		if shards[i].Shard == nil {
			return nil, input.Pos{File: path}.Errorf("this is not a shard; write shards with `explore --shard i/n -o json`")
		}
		shares = append(shares, results.Named{Name: path, File: &results.File{Shard: shards[i].Shard}})
	}
	// Shards of a search belong together as those of a run with no results do.
	if _, err := results.Merge(shares); err != nil {
		return nil, err
	}
	slices.SortFunc(shards, func(a, b searched) int { return a.Shard.Index - b.Shard.Index })
	all := &searched{Case: shards[0].Case}
	for _, shard := range shards {
		all.Join(shard.Coverage)
		all.Finds, all.GoOn = append(all.Finds, shard.Finds...), append(all.GoOn, shard.GoOn...)
		all.Omitted = append(all.Omitted, slices.DeleteFunc(shard.Omitted, func(o explore.Omission) bool { return slices.Contains(all.Omitted, o) })...)
	}
	return all, nil
}
