package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ctrlsim/ctrlsim/internal/duration"
	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/frontend/summary"
	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/internal/scratch"
	"github.com/ctrlsim/ctrlsim/internal/story"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim"
)

// What the beginning of a stored file holds.
var (
	traceHead   = regexp.MustCompile(`^\s*\{\s*"(seq|atNanos)"\s*:`)
	resultsHead = regexp.MustCompile(`^\s*\{(?s:.*)"kind"\s*:\s*"Results"`)
)

// run finds out from its content whether the source is a trace, results or a scenario.
func (x *explanation) run(ctx context.Context, source string) (string, error) {
	var beginning []byte
	if info, err := os.Stat(source); err == nil && info.Mode().IsRegular() {
		if f, err := os.Open(source); err == nil { // the scenario's loader tells of an error
			beginning = head(withoutBOM(f), 4096)
			_ = f.Close() // it was only read
		}
	}
	isResults := resultsHead.Match(beginning)
	switch {
	case x.from != "" && !isResults:
		return "", input.Errorf("--from is for a file of results, and %s is none", source)
	case traceHead.Match(beginning) || filepath.Ext(source) == ".jsonl":
		return x.tellOf(source, nil)
	case isResults:
		return x.explainResult(ctx, source)
	default:
		return x.explainScenario(ctx, source)
	}
}

func withoutBOM(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

func (x *explanation) explainScenario(ctx context.Context, source string) (string, error) {
	if len(x.variants) == 0 {
		x.variants = []string{"default"}
	}
	tasks, err := x.cases(x.systems, []string{source})
	if err != nil {
		return "", err
	}
	if len(tasks) > 1 {
		return "", input.Errorf("explain takes one scenario, one variant and one value for each param, and this selects both %s and %s",
			tasks[0].key().Case, tasks[1].key().Case)
	}
	t := tasks[0]
	if t.Until = x.until; x.seed != nil {
		t.Seed = *x.seed
	}
	return x.replay(ctx, t, nil)
}

// replay makes a run and tells of it. If there is a stored result, the run must be that one's.
func (x *explanation) replay(ctx context.Context, t task, stored *sim.Result) (string, error) {
	x.interrupts.cleanUpFirst()
	folder, remove, err := scratch.New("ctrlsim-")
	if err != nil {
		return "", err
	}
	defer remove()
	t.Trace = filepath.Join(folder, "trace.jsonl")
	switch outcome := supervise.Run(ctx, t.Job); {
	case ctx.Err() != nil:
		return "", errInterrupted
	case outcome.Err != nil:
		text := ""
		if stored == nil && x.object != "" {
			text, _ = x.tellOf(t.Trace, nil) // as far as the run came, if it left a trace
		}
		return text, inRun(t.key(), outcome.Err)
	case stored != nil && outcome.Result.TraceHash != stored.TraceHash:
		return x.cannotReplay(stored, fmt.Sprintf("its trace hash is %s, and the run now gives %s: %s. To explain the run as it is now:\n  %s",
			stored.TraceHash, outcome.Result.TraceHash, whyAnother(stored, outcome.Result), commandLine("explain", t.arguments()...)))
	default:
		return x.tellOf(t.Trace, outcome.Result)
	}
}

func whyAnother(stored, now *sim.Result) string {
	switch {
	case stored.ScenarioHash != now.ScenarioHash:
		return "the scenario's hash differs too"
	case stored.Build != now.Build:
		return fmt.Sprintf("it is of the %s build, and this is the %s one", stored.Build, now.Build)
	default:
		return "the controller or ctrlsim has changed, or the run does not repeat"
	}
}

// cannotReplay words what a result holds by itself, and refuses to tell more.
func (x *explanation) cannotReplay(stored *sim.Result, why string) (string, error) {
	text := printable.Line(results.KeyOf(stored).String() + ": " + summary.Verdict([]*sim.Result{stored}))
	if checks := summary.Checks(summary.Failed(stored)); checks != "" {
		text += "\n\n" + strings.TrimSuffix(checks, "\n")
	}
	return text + "\n", input.Errorf("a result holds no object's story, and this one cannot be replayed, as %s", why)
}

func (x *explanation) explainResult(ctx context.Context, path string) (string, error) {
	file, err := readResults(path)
	if err != nil {
		return "", err
	}
	stored, err := x.chooseResult(path, file.Runs)
	if err != nil {
		return "", err
	}
	if stored.Backend != "" {
		return x.cannotReplay(stored, "runs on "+stored.Backend+" do not repeat. Give run --trace, and explain the trace")
	}
	chosen, err := x.systems.choose(x.systems.orProject(slices.DeleteFunc([]string{x.from}, func(arg string) bool { return arg == "" })))
	if err != nil && x.from != "" {
		return "", err
	}
	if chosen = where(chosen, func(c choice) bool { return c.Name() == stored.Scenario }); len(chosen) == 0 {
		text, refusal := x.cannotReplay(stored, fmt.Sprintf("the scenario %q was not found. Name its file or folder with --from", stored.Scenario))
		return text, errors.Join(refusal, err)
	}
	t := task{supervise.Job{Source: chosen[0].source(), Variant: stored.Variant, Seed: stored.Seed, Set: stored.Set}, chosen[0]}
	if file.Until != "" {
		until, err := duration.Parse(file.Until)
		if t.Until = &until; err != nil {
			return "", input.Pos{File: path}.Errorf("until: %w", err)
		}
	}
	if err := sim.Validate(t.choice.system, t.choice.Scenario, t.Options()); err != nil {
		return "", err
	}
	return x.replay(ctx, t, stored)
}

// chooseResult takes the one run that the flags select, or of several the first that failed.
func (x *explanation) chooseResult(path string, runs []*sim.Result) (*sim.Result, error) {
	var all, selected []string
	var first, failed *sim.Result
	for _, r := range runs {
		run := &trace.Run{Scenario: r.Scenario, Variant: r.Variant, Seed: r.Seed, Set: r.Set}
		if all = append(all, flagsFor(run)); x.selects(run) {
			if selected = append(selected, flagsFor(run)); first == nil {
				first = r
			}
			if failed == nil && !r.Passed {
				failed = r
			}
		}
	}
	if failed != nil {
		return failed, nil
	}
	return first, oneRun(path, all, selected)
}

// selects holds a stored run against the flags.
func (x *explanation) selects(run *trace.Run) bool {
	for _, set := range x.sets {
		if param, value, _ := strings.Cut(set, "="); run.Set[param] != value {
			return false
		}
	}
	return (x.scenario == "" || x.scenario == run.Scenario) && x.wants(run.Variant) && (x.seed == nil || *x.seed == run.Seed)
}

func flagsFor(run *trace.Run) string {
	flags := fmt.Sprintf("--scenario %s --variant %s --seed %d", summary.Quote(run.Scenario), summary.Quote(run.Variant), run.Seed)
	for _, param := range slices.Sorted(maps.Keys(run.Set)) {
		flags += " --set " + summary.Quote(param+"="+run.Set[param])
	}
	return flags
}

func oneRun(path string, all, selected []string) error {
	switch pos := (input.Pos{File: path}); {
	case len(all) == 0:
		return pos.Errorf("it holds no run")
	case len(selected) == 0:
		return pos.Errorf("it holds no such run, but these:%s", offer(all))
	case len(selected) > 1:
		return pos.Errorf("it holds several runs; choose one with its flags:%s", offer(selected))
	}
	return nil
}

// readTrace gives a reader the events of one run. With choose, that is the one that the flags select.
func (x *explanation) readTrace(path string, reader *story.Reader, choose bool) (key results.Key, err error) {
	pos := input.Pos{File: path}
	f, err := os.Open(path)
	if err != nil {
		return key, pos.Errorf("%w", errors.Unwrap(err))
	}
	defer f.Close()
	var all, selected []string
	reading := false
	for e, err := range trace.Read(withoutBOM(f)) {
		if errors.Is(err, io.ErrUnexpectedEOF) && len(all) > 0 {
			break // the story says that it stops early
		} else if err != nil {
			return key, pos.Errorf("%w", err)
		}
		if run := e.Run; run != nil {
			if all, reading = append(all, flagsFor(run)), false; !choose || x.selects(run) {
				selected, reading = append(selected, flagsFor(run)), len(selected) == 0
				key = results.Key{Case: results.Case{Scenario: run.Scenario, Variant: run.Variant, Set: results.SetText(run.Set)}, Seed: run.Seed}
			}
		}
		if reading && (x.until == nil || e.At <= *x.until) {
			reader.Observe(e)
		}
	}
	return key, oneRun(path, all, selected)
}
