package supervise

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/endstate"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/sim"
)

// Outcome is what came of a job: a Result, or else Err. Err matches
// sim.ErrBadInput as sim.Run's would, or is the context's error.
type Outcome struct {
	Result *sim.Result
	Err    error
	// EndState goes with a Result, if the job asked for it.
	EndState *endstate.State
	// Output is the end of what the controller wrote to standard output and error.
	Output string
}

// Raced reports whether the race detector has spoken in the process.
func (o Outcome) Raced() bool { return strings.Contains(o.Output, "WARNING: DATA RACE") }

// Run makes one run in a child process. It may be called from many goroutines.
func Run(ctx context.Context, job Job) Outcome { return run(ctx, job, patience) }

func run(ctx context.Context, job Job, beats int) Outcome {
	if !Available() {
		return Outcome{Err: errors.New("this binary cannot start a child process for a run, as its main or TestMain does not serve them")}
	}
	p, err := spawn(ctx, order{Job: job}, beats)
	if err != nil {
		return Outcome{Err: fmt.Errorf("cannot start a process for the run: %w", err)}
	}
	if p.last.Done {
		result, err := p.last.outcome()
		return Outcome{Result: result, Err: err, EndState: p.last.EndState, Output: p.output}
	}
	if ctx.Err() != nil {
		return Outcome{Err: ctx.Err()}
	}
	printed, report := splitCrash(p.output)
	switch {
	case p.stalled:
		err = fmt.Errorf("the run made no progress for %d s, and was stopped\n\n%s", beats, withoutRegisters(report))
	case strings.HasPrefix(report, "SIGSYS"):
		err = fmt.Errorf("not modelled: a real socket. Give the client Env.HTTPClient or the default transport, or use `ctrlsim go run`, "+
			"`ctrlsim go build` or `ctrlsim go test`, and list the host under `services.<name>.hosts`\n\n%s", socketStacks(report))
	case report != "" && p.state.ExitCode() == goCrashCode:
		err = fmt.Errorf("the process crashed\n\n%s", firstStack(report))
	case !p.state.Exited():
		printed, err = p.output, fmt.Errorf("the process was ended from outside (%s), perhaps for want of memory", p.state)
	default:
		printed, err = p.output, fmt.Errorf("the controller exited the process with code %d%s", p.state.ExitCode(), diagnose(ctx, job, beats))
	}
	return Outcome{Err: err, Output: printed}
}

// diagnose says where a run exits the process. Nothing can be hooked to
// os.Exit, but runs repeat, so a second one is watched more closely.
func diagnose(ctx context.Context, job Job, beats int) string {
	if job.Backend == runopts.Envtest {
		return ""
	}
	job.Trace, job.Dump = "", ""
	p, err := spawn(ctx, order{Job: job, Diagnose: true}, beats)
	switch {
	case err != nil || ctx.Err() != nil || p.stalled:
		return ""
	case p.last.Done:
		return ", but did not when the run was repeated"
	}
	text := ", as os.Exit and log.Fatal do"
	for _, doing := range p.inProgress {
		text += "\nreconcile in progress: " + doing
	}
	if _, report := splitCrash(p.output); report != "" {
		text += "\n\n" + exitStack(report)
	}
	return text
}
