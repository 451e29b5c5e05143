package app

import (
	"math"
	"runtime"
	"time"

	"github.com/spf13/pflag"

	"github.com/ctrlsim/ctrlsim/internal/duration"
	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
)

// maxRuns bounds the runs of one process, whose results are all held in memory.
const maxRuns = 1_000_000

// runFlags are the flags of `run`, which `gate` shares.
type runFlags struct {
	selection
	set *pflag.FlagSet

	seed           int64
	seeds          int
	parallel       int
	until          string
	backend, shard string
	verify, dump   bool

	output               format
	report, junit, trace string
}

func (f *runFlags) register(flags *pflag.FlagSet) {
	f.set, flags.SortFlags = flags, false
	f.selection.register(flags, "run only the variant with this `name`; may be repeated")
	flags.Int64Var(&f.seed, "seed", 0, "the first seed (default: the scenario's seed)")
	flags.IntVar(&f.seeds, "seeds", 1, "the number of consecutive seeds to run")
	f.output.register(flags)
	flags.StringVar(&f.report, "report", "", "write an HTML report to this `file`")
	flags.StringVar(&f.junit, "junit", "", "write JUnit XML to this `file`")
	flags.StringVar(&f.trace, "trace", "", "write every event and log line to this `file`, as JSON Lines")
	flags.StringVar(&f.cover, "cover", "", "add the code coverage of the scenario's programs to this `folder`, for go tool covdata")
	flags.BoolVar(&f.verify, "verify", false, "repeat each run and fail if its two traces differ")
	flags.StringVar(&f.backend, "backend", "sim", "the `name` of the backend: sim, or envtest for a real API server in real time")
	registerParallel(flags, &f.parallel)
}

// registerPartial adds the flags with which a command does only a part of its work.
func (f *runFlags) registerPartial(flags *pflag.FlagSet) {
	flags.StringVar(&f.until, "until", "", "stop at this virtual `time` and check only the invariants")
	flags.BoolVar(&f.dump, "dump", false, "print the cluster's final objects as YAML, and send the results to standard error")
	flags.StringVar(&f.shard, "shard", "", "run only shard `i/n` of the runs, with i from 0 to n-1; merge combines the results")
}

func registerParallel(flags *pflag.FlagSet, parallel *int) {
	flags.IntVar(parallel, "parallel", 0, "the number of concurrent runs (default: one for each core)")
}

// workers gives the number of runs at a time. GOMAXPROCS knows a container's CPU limit.
func workers(parallel int) (int, error) {
	const most = 4096
	if parallel < 0 || parallel > most {
		return 0, input.Errorf("--parallel must be from 1 to %d", most)
	}
	if parallel == 0 {
		return runtime.GOMAXPROCS(0), nil
	}
	return parallel, nil
}

// plan is the runs that a command is to make, in the order of their results.
type plan struct {
	*runFlags
	// cases has a task for each case, with its first seed.
	cases   []task
	tasks   []task
	workers int
	share   *results.Shard
}

// seedsOf gives a case's first seed and its number of seeds, by the flags alone.
func (f *runFlags) seedsOf(t task) (first int64, count int) {
	if f.set.Changed("seed") {
		return f.seed, f.seeds
	}
	return t.Seed, f.seeds
}

func (f *runFlags) plan(from systems, args []string, seedsOf func(task) (first int64, count int)) (*plan, error) {
	p := &plan{runFlags: f}
	var until *time.Duration
	var err error
	if p.workers, err = workers(f.parallel); err != nil {
		return nil, err
	}
	if f.until != "" {
		d, err := duration.Parse(f.until)
		if err != nil {
			return nil, input.Errorf("--until: %w", err)
		}
		if until = &d; d < 0 {
			return nil, input.Errorf("--until cannot be negative")
		}
	}
	share, err := parseShard(f.shard)
	if err != nil {
		return nil, err
	}
	if err := f.check(); err != nil {
		return nil, err
	}
	if f.dump && len(f.variants) == 0 {
		f.variants = []string{"default"}
	}
	cases, err := f.cases(from, args)
	if err != nil {
		return nil, err
	}
	p.cases = cases
	seeds := make([]int, len(cases))
	for i := range cases {
		t := &cases[i]
		if t.Seed, seeds[i] = seedsOf(*t); t.Seed > math.MaxInt64-int64(seeds[i]-1) {
			return nil, input.Errorf("--seeds %d from %d on passes the largest seed", seeds[i], t.Seed)
		}
		if t.Until = until; f.backend == runopts.Envtest {
			t.Backend = f.backend
		}
		share.Runs += min(seeds[i], math.MaxInt32)
	}
	if share.Size() > maxRuns {
		return nil, input.Errorf("that is %d runs, and the limit is %d; divide them with --shard", share.Size(), maxRuns)
	}
	next := share.Index // counted from the case's first run
	for i, first := range cases {
		for ; next < seeds[i]; next += share.Count {
			t := first
			t.Seed += int64(next)
			p.tasks = append(p.tasks, t)
		}
		next -= seeds[i]
	}
	if f.shard != "" {
		share.Plan, err = f.digest(cases)
		share.Revision, p.share = revision(), &share
	}
	return p, err
}

func (f *runFlags) check() error {
	switch {
	case f.seeds < 1 || f.seeds > math.MaxInt32:
		return input.Errorf("--seeds must be from 1 to %d", math.MaxInt32)
	case f.backend != "sim" && f.backend != runopts.Envtest:
		return input.Errorf("--backend: %s", input.Unknown("backend", f.backend, []string{"sim", runopts.Envtest}))
	case f.verify && f.backend == runopts.Envtest:
		return input.Errorf("--verify cannot be used with --backend envtest, whose runs never repeat exactly")
	}
	return nil
}

func (f *runFlags) outputs() []output {
	return []output{
		{flag: "--report", path: f.report, kind: reportKind},
		{flag: "--junit", path: f.junit, kind: junitKind},
		{flag: "--trace", path: f.trace, kind: traceKind},
	}
}
