package app

import (
	"context"
	"errors"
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

type exploreFlags struct {
	selection
	seed       int64
	runs       int
	time       time.Duration
	heal       string
	noScripted bool
	ignore     []string
	parallel   int
	out        string
}

func (c *cli) exploreCommand() *cobra.Command {
	var f exploreFlags
	cmd := &cobra.Command{
		Use:   "explore SCENARIO",
		Short: "Search seeds and faults for a failure, and shrink it",
		Long: "Run a scenario over and over with added crashes, lost replies, errors, slow calls, stale caches and\n" +
			"dropped watches. Its invariants must hold throughout, and afterwards it must converge and meet `expect`,\n" +
			"but for deadlines and counts of tries, which are listed. The first failure is cut to the fewest faults\n" +
			"that still show it.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return c.explore(cmd.Context(), args, f, cmd.Flags().Changed)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.register(flags, "the variant of this `name`, in place of the default one")
	flags.Int64Var(&f.seed, "seed", 1, "the first seed; without it, the scenario's own seed counts")
	flags.IntVar(&f.runs, "runs", 0, "stop after this many runs")
	flags.DurationVar(&f.time, "time", defaultExploreTime, "stop after this much wall time; no limit if only --runs is given")
	flags.StringVar(&f.heal, "heal", "1h", "the virtual `time` after the scenario's end in which a run may still converge")
	flags.BoolVar(&f.noScripted, "no-scripted-faults", false, "leave out the scenario's own faults and restarts")
	flags.StringArrayVar(&f.ignore, "ignore", nil, "leave out the expectation of this `name` where faults are added; may be repeated")
	flags.StringVar(&f.out, "out", "", "write a find to `file`, as a scenario that run fails on")
	registerParallel(flags, &f.parallel)
	return cmd
}

func (c *cli) explore(ctx context.Context, args []string, f exploreFlags, given func(flag string) bool) error {
	search, err := f.search(given)
	if err != nil {
		return err
	}
	if len(f.variants) == 0 {
		f.variants = []string{"default"}
	}
	tasks, err := c.cases(args, f.selection)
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
		t.Seed = f.seed
	}
	if err := c.guardFind(args, t, f.out); err != nil {
		return err
	}
	c.interrupts.cleanUpFirst()
	if search.Scratch, err = os.MkdirTemp("", "ctrlsim-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(search.Scratch) }()

	began, progress := time.Now(), newProgress()
	search.Job, search.Progress = t.Job, progress.show
	report, err := explore.Explore(ctx, search)
	progress.clear()
	if ctx.Err() != nil {
		err = errInterrupted
	}
	if report == nil {
		return inRun(t.key(), err)
	}
	c.note("explored for %s of wall time", time.Since(began).Round(100*time.Millisecond))
	if !report.Checked {
		c.note("the scenario has no `converged`, invariant or expectation that outlasts a fault, so only findings and steps can fail")
	}
	if err := c.print(coverageText(t, report)); err != nil {
		return err
	}
	if report.Find == nil {
		return errors.Join(c.print("\nnothing found\n"), err)
	}
	return c.tellFind(t, f, report)
}

func (f exploreFlags) search(given func(flag string) bool) (explore.Search, error) {
	s := explore.Search{NoScripted: f.noScripted, Ignore: f.ignore, Runs: f.runs, Time: f.time, Run: supervise.Run}
	if given("runs") && f.runs < 1 || f.time <= 0 {
		return s, input.Errorf("--runs and --time must be above zero")
	}
	if given("runs") && !given("time") {
		s.Time = 0
	}
	var err error
	if s.Heal, err = duration.Parse(f.heal); err != nil {
		return s, input.Errorf("--heal: %w", err)
	}
	if s.Heal < 0 {
		return s, input.Errorf("--heal cannot be negative")
	}
	s.Parallel, err = workers(f.parallel)
	return s, err
}
