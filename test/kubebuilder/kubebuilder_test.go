//go:build long

// Package kubebuilder_test does what a new user does, in a project that the real
// kubebuilder makes. That downloads the project's modules, and compiles them.
package kubebuilder_test

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/scenarios"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ctrlsim": func() { app.Main(scenarios.All()...) }})
}

func TestFreshProject(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			// The go command needs the user's own settings and caches.
			env.Vars = append(env.Vars, os.Environ()...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"edit": edit},
	})
}

// edit FILE OLD NEW replaces the first OLD.
func edit(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.Replace(text, args[1], args[2], 1)), 0o600))
}
