package results

import (
	"fmt"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Shard says which of a command's runs a file holds: those whose number, from
// 0, leaves Index when divided by Count.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
	// Runs counts the runs of all the shards.
	Runs int `json:"runs"`
	// Plan identifies the command: its scenarios, variants, params and seeds.
	Plan string `json:"plan"`
	// Revision is the commit that the binary was built from, if Go recorded it.
	Revision string `json:"revision,omitempty"`
}

// Size is the number of runs that belong to the shard.
func (s Shard) Size() int {
	if s.Index < s.Runs%s.Count {
		return s.Runs/s.Count + 1
	}
	return s.Runs / s.Count
}

// Named is a file and what to call it in a message.
type Named struct {
	Name string
	*File
}

// Merge joins all the shards of one command, in any order, into what the
// command would have given in one piece.
func Merge(files []Named) (*File, error) {
	byIndex := map[int]Named{}
	var stamped *Named
	for _, f := range files {
		if err := fits(f, files[0]); err != nil {
			return nil, err
		}
		switch {
		case f.Shard.Revision == "":
		case stamped == nil:
			stamped = &f
		case f.Shard.Revision != stamped.Shard.Revision:
			return nil, input.Errorf("%s comes from commit %s, and %s from %s", stamped.Name, stamped.Shard.Revision, f.Name, f.Shard.Revision)
		}
		if other, ok := byIndex[f.Shard.Index]; ok {
			return nil, input.Errorf("%s and %s are both shard %d/%d", other.Name, f.Name, f.Shard.Index, f.Shard.Count)
		}
		byIndex[f.Shard.Index] = f
	}
	whole := files[0].Shard
	if err := complete(byIndex, whole.Count); err != nil {
		return nil, err
	}
	merged := &File{Until: files[0].Until, Runs: make([]*sim.Result, whole.Runs)}
	hashes := map[Case]string{}
	for i := range merged.Runs {
		f := byIndex[i%whole.Count]
		run := f.Runs[i/whole.Count]
		merged.Runs[i] = run
		if first := merged.Runs[0]; run.Build != first.Build {
			return nil, input.Errorf("%s comes from the %s build, and %s from the %s build", byIndex[0].Name, first.Build, f.Name, run.Build)
		}
		c := KeyOf(run).Case
		if hash, ok := hashes[c]; ok && hash != run.ScenarioHash {
			return nil, input.Pos{File: f.Name}.Errorf("the scenario of %s is not the one that an earlier shard ran", c)
		}
		hashes[c] = run.ScenarioHash
	}
	return merged, nil
}

func fits(f, first Named) error {
	pos, s := input.Pos{File: f.Name}, f.Shard
	switch {
	case s == nil:
		return pos.Errorf("this is not a shard; write shards with `run --shard i/n -o json`")
	case s.Index < 0 || s.Index >= s.Count || s.Runs < 0:
		return pos.Errorf("there can be no shard %d/%d of %d runs", s.Index, s.Count, s.Runs)
	case s.Count != first.Shard.Count:
		return pos.Errorf("this is one of %d shards, and %s is one of %d", s.Count, first.Name, first.Shard.Count)
	case s.Plan != first.Shard.Plan || s.Runs != first.Shard.Runs:
		return pos.Errorf("this shard and %s differ in their scenarios, variants, params or seeds", first.Name)
	case f.Until != first.Until:
		return pos.Errorf("this shard and %s differ in --until", first.Name)
	case len(f.Runs) != s.Size():
		return pos.Errorf("it holds %d runs where shard %d/%d has %d; run that shard again", len(f.Runs), s.Index, s.Count, s.Size())
	}
	return nil
}

func complete(byIndex map[int]Named, count int) error {
	const listed = 10
	var missing []string
	for i := 0; i < count && len(missing) <= listed; i++ {
		if _, ok := byIndex[i]; !ok {
			missing = append(missing, fmt.Sprintf("%d/%d", i, count))
		}
	}
	if len(missing) == 0 {
		return nil
	}
	if len(missing) > listed {
		missing[listed] = "..."
	}
	return input.Errorf("%s missing: %s", Count(count-len(byIndex), "shard"), strings.Join(missing, ", "))
}
