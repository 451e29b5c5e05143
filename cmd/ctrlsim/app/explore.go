package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/internal/explore"
	"github.com/ctrlsim/ctrlsim/internal/duration"
	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/sim"
)

// defaultExploreTime leaves room for shrinking within a minute.
const defaultExploreTime = 40 * time.Second

// exploration is the command explore, with its flags.
type exploration struct {
	*cli
	selection
	seed       int64
	runs       int
	time       time.Duration
	heal       string
	faults     []string
	shard      string
	from       int
	noScripted bool
	ignore     []string
	parallel   int
	out        string
	output     format
}

func exploreCommand(c *cli) *cobra.Command {
	x := &exploration{cli: c}
	cmd := &cobra.Command{
		Use:   "explore SCENARIO",
		Short: "Search for faults that make a scenario fail",
		Long: "Run a scenario many times with added crashes, lost replies, errors, slow calls, stale caches and\n" +
			"reordered calls. Each run must keep the invariants, converge, and reach the same end state as the runs\n" +
			"without added faults. It must also meet the expectations, except those on timing and on the number of\n" +
			"attempts. The first run that fails is shrunk to the fewest faults that still cause the failure.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return x.run(cmd.Context(), args, cmd.Flags().Changed)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	x.register(flags, "explore the variant with this `name` (default: the variant named default)")
	flags.Lookup("set").Usage = oneValueUsage
	flags.Int64Var(&x.seed, "seed", 0, "the first seed (default: the scenario's seed)")
	flags.StringSliceVar(&x.faults, "faults", nil, "add only faults of these `kinds`: crash, lost-reply, stale, error, delay, order")
	flags.IntVar(&x.runs, "runs", 0, "stop after this many runs")
	flags.DurationVar(&x.time, "time", defaultExploreTime, "stop after this much real time; with --runs alone there is no time limit")
	flags.IntVar(&x.from, "from", 0, "resume at this `position` in the plan, which an earlier search printed when it stopped")
	flags.StringVar(&x.shard, "shard", "", "search only shard `i/n` of the plan, with i from 0 to n-1; merge combines the results")
	flags.StringVar(&x.heal, "heal", "1h", "the extra virtual `time` that a run with added faults gets to recover")
	flags.BoolVar(&x.noScripted, "no-scripted-faults", false, "leave out the scenario's own fault and restart steps")
	flags.StringArrayVar(&x.ignore, "ignore", nil, "in runs with added faults, skip the check with this `name`: an expectation, end-state or end-state:PART; may be repeated")
	flags.StringVar(&x.out, "out", "", "write the failure to this `file`, as a scenario that reproduces it")
	x.output.register(flags)
	flags.Lookup("output").Usage = "the format of standard output: table or json"
	registerParallel(flags, &x.parallel)
	return cmd
}

func (x *exploration) run(ctx context.Context, args []string, given func(flag string) bool) error {
	search, err := x.search(given)
	if err = cmp.Or(err, checkSearchFormat(x.output, "")); err != nil {
		return err
	}
	if len(x.variants) == 0 {
		x.variants = []string{"default"}
	}
	tasks, err := x.cases(x.systems, args)
	if err != nil {
		return err
	}
	if len(tasks) > 1 {
		return input.Errorf("explore takes one scenario, one variant and one value for each param, and this selects both %s and %s",
			tasks[0].key().Case, tasks[1].key().Case)
	}
	t := tasks[0]
	if search.Seed = t.Seed; !given("variant") {
		search.Others = t.choice.Variants()[1:]
	}
	if err := sim.Validate(t.choice.system, t.choice.Scenario, t.Options(), func(o *runopts.Options) { o.Outline = &search.Outline }); err != nil {
		return err
	}
	if given("seed") {
		t.Seed = x.seed
	}
	if err := x.guardScenarios(args, tasks, nil, findOutputs(x.out, t)...); err != nil {
		return err
	}
	x.interrupts.cleanUpFirst()
	if search.Scratch, err = os.MkdirTemp("", "ctrlsim-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(search.Scratch) }()

	var pool supervise.Pool
	defer pool.Close()
	began, progress := time.Now(), newProgress()
	search.Job, search.Run, search.Progress = t.Job, pool.Run, progress.show
	report, err := explore.Explore(ctx, search)
	progress.clear()
	if ctx.Err() != nil {
		err = errInterrupted
	}
	if report == nil {
		return inRun(t.key(), err)
	}
	x.note("explored for %s of wall time", time.Since(began).Round(100*time.Millisecond))
	if !report.Checked {
		x.note("the scenario has no `converged`, invariant or expectation that outlasts a fault, so only the end state, findings and steps can fail")
	}
	return x.tell(t, search, report, err, given)
}

// tell prints a search's report. Err is what cut the search short, if anything did.
func (x *exploration) tell(t task, search explore.Search, report *explore.Report, err error, given func(flag string) bool) error {
	told := searched{Case: t.key().Case.String(), Coverage: report.Coverage, Omitted: report.Omitted}
	if report.Find == nil {
		told.GoOn = []string{x.goOn(t, report, given)}
	} else {
		told.Finds = make([]found, 1)
		told.Finds[0], err = x.keep(t, report, given)
	}
	if x.shard != "" {
		digest, digestErr := new(runFlags).digest([]task{t})
		search.Shard.Plan = fmt.Sprint(digest, search.Faults, search.Heal, x.noScripted, x.ignore, report.Planned)
		told.Shard, search.Shard.Revision, err = &search.Shard, revision(), errors.Join(err, digestErr)
	}
	verdict := told.tell(x.cli, x.output)
	if errors.Is(verdict, exitFailed) {
		return cmp.Or(err, verdict)
	}
	return errors.Join(verdict, err)
}

func (x *exploration) search(given func(flag string) bool) (explore.Search, error) {
	s := explore.Search{NoScripted: x.noScripted, Ignore: x.ignore, Runs: x.runs, Time: x.time}
	if given("runs") && x.runs < 1 || x.time <= 0 {
		return s, input.Errorf("--runs and --time must be above zero")
	}
	if given("runs") && !given("time") {
		s.Time = 0
	}
	if s.From, s.Faults = x.from, explore.Families; x.from < 0 || x.from > math.MaxInt32 {
		return s, input.Errorf("--from %d: give the place that an earlier search printed", x.from)
	}
	var err error
	if given("faults") {
		if s.Faults, err = explore.ParseFamilies(x.faults); err != nil {
			return s, err
		}
	}
	if s.Shard, err = parseShard(x.shard); err != nil {
		return s, err
	}
	if s.Heal, err = duration.Parse(x.heal); err != nil {
		return s, input.Errorf("--heal: %w", err)
	}
	if s.Heal < 0 {
		return s, input.Errorf("--heal cannot be negative")
	}
	s.Parallel, err = workers(x.parallel)
	return s, err
}
