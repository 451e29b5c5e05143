//go:build patched

package programs_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/endstate"
	"github.com/ctrlsim/ctrlsim/internal/frontend/supervise"
	"github.com/ctrlsim/ctrlsim/sim"
	"github.com/ctrlsim/ctrlsim/test/cost"
)

func jobOf(t *testing.T, body string) supervise.Job {
	t.Helper()
	scenario, err := sim.Load(write(t, body))
	if err == nil {
		err = sim.Validate(sim.System{}, scenario) // which builds
	}
	if err != nil {
		t.Fatal(err)
	}
	return supervise.Job{Source: supervise.SourceOf(sim.System{}, scenario, false), Variant: "default", Seed: 1, EndState: &endstate.Request{}}
}

// workers lists the children of this process that make runs.
func workers() []string {
	self := fmt.Sprint(os.Getpid())
	return slices.DeleteFunc(cost.Descendants(self), func(pid string) bool { return cost.Executable(pid) != cost.Executable(self) })
}

func TestAReusedProcessGivesTheRunsOfFreshOnes(t *testing.T) {
	jobs := []supervise.Job{
		jobOf(t, "extends: TESTDATA/scenarios/pods.yaml\nduration: 2m\ntimeline: [{at: 20s, fault: {verb: create, kind: Secret, crash: after, times: 1}}]"),
		jobOf(t, "extends: TESTDATA/scenarios/cronjob.yaml\nparams: {minutes: 4}"),
		jobOf(t, copying("error")),
	}
	jobs = append(jobs, jobs[0], jobs[0])
	jobs[3].Seed = 2
	var pool supervise.Pool
	defer pool.Close()
	var used []string
	for i, job := range jobs {
		job.Trace = filepath.Join(t.TempDir(), "trace.jsonl")
		reused := pool.Run(t.Context(), job)
		reusedTrace, reusedErr := os.ReadFile(job.Trace)
		used = append(used, workers()...)
		fresh := supervise.Run(t.Context(), job)
		freshTrace, freshErr := os.ReadFile(job.Trace)
		if err := errors.Join(reused.Err, fresh.Err, reusedErr, freshErr); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(reused, fresh) || !bytes.Equal(reusedTrace, freshTrace) {
			t.Errorf("run %d differs; its hashes are %s and %s", i, reused.Result.TraceHash, fresh.Result.TraceHash)
		}
	}
	if len(used) != len(jobs) || len(slices.Compact(used)) != 1 {
		t.Errorf("the runs left the processes %v", used)
	}
	if pool.Close(); len(workers()) > 0 {
		t.Error("a process outlives its pool")
	}
}

func TestAProcessIsNotReusedAfterTrouble(t *testing.T) {
	var pool supervise.Pool
	defer pool.Close()
	unlisted := jobOf(t, strings.Replace(copying("none"), "--flaw=none", "--notify=https://unlisted.example.com", 1))
	if got := pool.Run(t.Context(), unlisted); got.Err == nil || !strings.Contains(got.Err.Error(), "unlisted.example.com") || len(workers()) > 0 {
		t.Errorf("a run that cannot finish gives %v, and leaves %v", got.Err, workers())
	}

	endless := jobOf(t, strings.Replace(copying("hot"), "10m", "10h", 1))
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if got := pool.Run(ctx, endless); !errors.Is(got.Err, context.DeadlineExceeded) || len(workers()) > 0 {
		t.Errorf("a run that is called off gives %v, and leaves %v", got.Err, workers())
	}

	sound := jobOf(t, copying("none"))
	t.Setenv("GODEBUG", "inittrace=1") // the runtime now prints, and so spoils the records
	if got := pool.Run(t.Context(), sound); got.Err != nil || !got.Result.Passed || !strings.Contains(got.Output, "init runtime") || len(workers()) > 0 {
		t.Errorf("a process that prints gives %v, and leaves %v", got.Err, workers())
	}
}

func TestASystemsCodeIsNeverReused(t *testing.T) {
	scenario, err := sim.Load(write(t, copying("none")))
	if err != nil {
		t.Fatal(err)
	}
	if nameless := (sim.System{Init: func() error { return nil }}); supervise.SourceOf(nameless, scenario, false).Codeless {
		t.Error("a system with an Init counts as having no code")
	}
}

func TestOnlyTheChosenVariantsAreBuilt(t *testing.T) {
	file := write(t, copying("none")+"variants: [{name: unbuildable, programs: {operator: {package: ./missing}}}]")
	ctrlsim(t, 0, "run --variant default --trace "+filepath.Join(t.TempDir(), "trace.jsonl")+" "+file)
	ctrlsim(t, 2, "run "+file, "missing")
	ctrlsim(t, 2, "run --variant default "+write(t, copying("none")+"variants: [{name: wrong, expect: {one: nonesuch == 1}}]"), "nonesuch")
}
