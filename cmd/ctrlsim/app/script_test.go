package app_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/internal/golden"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ctrlsim": func() {
		// A child that hangs before any of its own safeguards has started.
		if path := os.Getenv("HANG_CHILD"); path != "" && len(os.Args) == 1 {
			if err := os.WriteFile(path+".part", fmt.Append(nil, os.Getpid()), 0o600); err != nil || os.Rename(path+".part", path) != nil {
				os.Exit(1)
			}
			time.Sleep(time.Hour)
		}
		app.Main(copierSystem())
	}})
}

func TestScripts(t *testing.T) { runScripts(t, "testdata/script") }

func runScripts(t *testing.T, folder string) {
	testscript.Run(t, testscript.Params{
		Dir:                 folder,
		UpdateScripts:       golden.Rewriting(),
		RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "await": await, "gone": gone, "replay": replay, "repeats": repeats, "edit": edit,
		},
	})
}

// exits CODE ARGS... runs ctrlsim, and requires that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	requireCode(ts, args[0], ts.Exec("ctrlsim", args[1:]...))
}

func requireCode(ts *testscript.TestScript, want string, err error) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != want {
		ts.Fatalf("exit code %d, want %s", code, want)
	}
}

// replay CODE FILE gives a shell the command that ends FILE.
func replay(ts *testscript.TestScript, _ bool, args []string) {
	lines := strings.Split(strings.TrimSpace(ts.ReadFile(args[1])), "\n")
	command, ok := strings.CutPrefix(strings.TrimSpace(lines[len(lines)-1]), "replay: ")
	if !ok {
		ts.Fatalf("%s does not end with a replay command", args[1])
	}
	requireCode(ts, args[0], ts.Exec("sh", "-c", command))
}

// repeats N ARGS... requires the same output N times, with GOMAXPROCS 1 and 2 in turn.
func repeats(ts *testscript.TestScript, _ bool, args []string) {
	times, err := strconv.Atoi(args[0])
	ts.Check(err)
	defer ts.Setenv("GOMAXPROCS", "")
	first := ""
	for i := range times {
		ts.Setenv("GOMAXPROCS", strconv.Itoa(1+i%2))
		ts.Check(ts.Exec("ctrlsim", args[1:]...))
		if got := ts.ReadFile("stdout"); i == 0 {
			first = got
		} else if got != first {
			ts.Fatalf("output %d differs from the first", i+1)
		}
	}
}

// edit FILE OLD NEW replaces the first OLD.
func edit(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, args[1], args[2], 1)), 0o600))
}

// await FILE waits until it exists.
func await(ts *testscript.TestScript, _ bool, args []string) {
	eventually(ts, args[0]+" to exist", func() bool {
		_, err := os.Stat(ts.MkAbs(args[0]))
		return err == nil
	})
}

// gone FILE waits until the process whose number it holds has ended. Linux only.
func gone(ts *testscript.TestScript, _ bool, args []string) {
	pid := ts.ReadFile(args[0])
	eventually(ts, "process "+pid+" to end", func() bool {
		stat, err := os.ReadFile("/proc/" + pid + "/stat")
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

func eventually(ts *testscript.TestScript, what string, holds func() bool) {
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting for %s", what)
		}
	}
}
