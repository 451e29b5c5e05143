package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
	"github.com/ctrlsim/ctrlsim/internal/scratch"
	"github.com/ctrlsim/ctrlsim/sim"
)

// maxRelayed bounds the lines of a controller's own output that are shown for a run.
const maxRelayed = 200

// batch is a plan that has been carried out, in whole or in part.
type batch struct {
	*plan
	// scratch holds the runs' traces and dumps until close.
	scratch string
	remove  func()
	runs    []*sim.Result
	// made has the task of each run, with the names of the files that were kept.
	made map[*sim.Result]task
	// unfinished says why runs are missing.
	unfinished error
}

// attempt is a task and what came of it.
type attempt struct {
	task
	supervise.Outcome
}

// carryOut makes the plan's runs. It stops at the first, in the plan's order,
// that cannot finish, so that what it keeps does not depend on timing. After an
// interrupt it keeps all that had finished.
func (p *plan) carryOut(ctx context.Context, c *cli) (*batch, error) {
	c.interrupts.cleanUpFirst()
	folder, remove, err := scratch.New("ctrlsim-")
	if err != nil {
		return nil, err
	}
	b := &batch{plan: p, scratch: folder, remove: remove, made: map[*sim.Result]task{}}
	numbers := func(yield func(int) bool) {
		for i := 0; i < len(p.tasks) && yield(i); i++ {
		}
	}
	var pool supervise.Pool
	defer pool.Close()
	began, progress := time.Now(), newProgress()
	seen, failing := map[results.Case]bool{}, map[results.Case]int{}
	for a := range supervise.InOrder(ctx, p.workers, numbers, func(ctx context.Context, i int) attempt {
		t := b.withFiles(i)
		if p.verify {
			return attempt{t, runTwice(ctx, t.Job)}
		}
		return attempt{t, pool.Run(ctx, t.Job)}
	}) {
		if a.Err != nil && ctx.Err() != nil {
			continue
		}
		key := a.key()
		// Whoever asks for a trace wants to see all.
		if a.Output != "" && (a.Err != nil || !a.Result.Passed && failing[key.Case] == 0 || (p.trace != "" || a.Raced()) && !seen[key.Case]) {
			progress.clear()
			c.note("%s printed:\n%s", key, quoted(a.Output))
		}
		if a.Err != nil {
			b.unfinished = fmt.Errorf("%w\nreplay: %s", inRun(key, a.Err), p.replay(a.task))
			break
		}
		if !a.Result.Passed {
			failing[key.Case]++
		}
		reported := p.report != "" && (!seen[key.Case] || !a.Result.Passed && failing[key.Case] == 1)
		if a.Trace != "" && p.trace == "" && !reported {
			_ = os.Remove(a.Trace) // close removes whatever is left
			a.Trace = ""
		}
		seen[key.Case], b.made[a.Result], b.runs = true, a.task, append(b.runs, a.Result)
		progress.show(fmt.Sprintf("%d of %d runs", len(b.runs), len(p.tasks)))
	}
	progress.clear()
	if b.unfinished == nil && len(b.runs) < len(p.tasks) {
		b.unfinished = fmt.Errorf("%w after %d of %d runs", errInterrupted, len(b.runs), len(p.tasks))
	}
	if b.unfinished == nil {
		c.note("%s in %s of wall time", results.Count(len(b.runs), "run"), time.Since(began).Round(10*time.Millisecond))
	}
	return b, nil
}

// inRun says which run an error is of. Bad input keeps its file and line in front.
func inRun(key results.Key, err error) error {
	if errors.Is(err, sim.ErrBadInput) {
		return fmt.Errorf("%w\nin %s", err, key)
	}
	return fmt.Errorf("%s could not finish: %w", key, err)
}

func (t task) key() results.Key {
	return results.Key{Case: results.Case{Scenario: t.Source.Name, Variant: t.Variant, Set: results.SetText(t.Set)}, Seed: t.Seed}
}

func (b *batch) withFiles(i int) task {
	t := b.tasks[i]
	if b.trace != "" || b.report != "" || b.verify {
		t.Trace = filepath.Join(b.scratch, fmt.Sprintf("%d.jsonl", i))
	}
	if b.dump {
		t.Dump = filepath.Join(b.scratch, fmt.Sprintf("%d.yaml", i))
	}
	return t
}

// quoted gives the end of what a controller printed.
func quoted(output string) string {
	lines := strings.Split(strings.TrimRight(output, "\n"), "\n")
	if len(lines) > maxRelayed {
		lines = slices.Replace(lines, 0, len(lines)-maxRelayed, "(earlier lines are left out)")
	}
	return "  | " + strings.Join(lines, "\n  | ")
}

// close removes the scratch folder. A batch of stored results has none.
func (b *batch) close() {
	if b.remove != nil {
		b.remove()
		b.remove = nil
	}
}
