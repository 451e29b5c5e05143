package scenario_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
	"github.com/ctrlsim/ctrlsim/sim/internal/run"
	. "github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

func TestExtends(t *testing.T) {
	files := tree{
		"base/deep/first.yaml": head + "programs: {a: {image: a}}\n" + atZero("apply: {file: x.yaml}"),
		"base/deep/x.yaml":     named("Secret", "deep", ""),
		"base/second.yaml": head + `extends: deep/first.yaml
description: The base.
seed: 5
params: {n: 1, which: x}
env: {A: "${n}", B: b}
config: {a: 1}
timeline: [{at: 1s, apply: {file: "${which}.yaml"}}]
reactions: [{when: {kind: Pod}, restart: {program: a}}]
variants: [{name: other}]
`,
		"base/x.yaml": named("Secret", "base", ""),
		"test/x.yaml": named("Secret", "own", ""),
	}
	root := t.TempDir()
	if err := os.CopyFS(root, files.fs()); err != nil {
		t.Fatal(err)
	}
	name := filepath.Join(root, "test", "s.yaml")
	scenarios, err := run.Format.Parse(name, []byte(`apiVersion: ctrlsim.dev/v1alpha1
kind: Scenario
name: own
extends: ../base/second.yaml
params: {n: 2}
env: {B: null, C: c}
config: null
programs: {a: {args: [x]}, b: {}}
timeline: [{at: 0s, apply: {file: x.yaml}}]
reactions:
`), yamldoc.Beside(name))
	if err != nil {
		t.Fatal(err)
	}
	f := scenarios[0]
	p, err := f.Plan(Input{})
	if err != nil {
		t.Fatal(err)
	}
	_, configured := p.Config.Given()
	equal(t, "keys", []any{p.Name, p.Description, f.Variants(), f.Seed, p.Duration, p.Env, configured, len(p.Reactions)},
		[]any{"own", "", []string{"default"}, int64(5), time.Hour, map[string]string{"A": "2", "C": "c"}, false, 1})
	equal(t, "programs", []any{p.Programs[0].Image, p.Programs[0].Args, p.Programs[0].Dir, p.Programs[1].Dir},
		[]any{"a", []string{"x"}, filepath.Join(root, "base", "deep"), filepath.Join(root, "test")})
	for step, want := range []string{"deep", "base", "own"} {
		order, _ := appliedBy(t, p, step)
		equal(t, "objects", order, []string{"Secret default/" + want})
	}
}

func TestTheDigestFollowsTheBase(t *testing.T) {
	digest := func(base string) string {
		return tree{"test/b.yaml": head + base}.mustPlan(t, "extends: b.yaml").Digest
	}
	if plain := digest("env: {A: a}"); plain != digest("env: {A: a} # Words.") || plain == digest("env: {A: b}") {
		t.Error("the digest must change with what the base means, and with nothing else")
	}
}

func TestRefusedBases(t *testing.T) {
	files := tree{"test/objects.yaml": widgetCRD, "test/two.yaml": head + "---\n" + head, "test/s.yaml": head + "extends: ../b.yaml"}
	for i := range 20 {
		files[fmt.Sprintf("test/%d.yaml", i)] = head + fmt.Sprintf("extends: %d.yaml", i+1)
	}
	const onB = "extends: ../b.yaml\n"
	for _, c := range []struct{ base, own, at, want string }{
		{"", "extends: gone.yaml", "test/s.yaml:5: ", "does not exist"},
		{"", "extends: /b.yaml", "test/s.yaml:5: ", "works elsewhere too"},
		{"", "extends: [a]", "test/s.yaml:5: ", "expected text"},
		{"", "extends:", "test/s.yaml:5: ", "has no value"},
		{"", "extends: ${a}", "test/s.yaml:5: ", "cannot stand here"},
		{"", "extends: objects.yaml", "test/s.yaml:5: ", "must hold one scenario"},
		{"", "extends: two.yaml", "test/s.yaml:5: ", "must hold one scenario"},
		{"", "extends: s.yaml", "test/s.yaml:5: ", "its own base"},
		{"", "extends: 0.yaml", "test/9.yaml:5: ", "limit of 10"},
		{"extends: test/s.yaml", onB, "b.yaml:5: ", "test/s.yaml extends b.yaml extends test/s.yaml"},
		{"invarients: {}", onB, "b.yaml:5: ", `did you mean "invariants"`},
		{atZero("delete: {kind: Pdo}"), onB, "b.yaml:6: ", `did you mean "Pod"`},
		{"", onB + "invarients: {}", "test/s.yaml:6: ", `did you mean "invariants"`},
		{"env: {A: a}", onB + "env: {B: null}", "test/s.yaml:6: ", "the base has none"},
		{"params: {m: {a: 1}}\nconfig: ${m}", onB + "config: {b: 1}", "test/s.yaml:6: ", "the other at b.yaml:6"},
	} {
		_, err := files.with(tree{"b.yaml": head + c.base}).plan(c.own)
		wantBad(t, err, c.at, c.want)
	}
	_, err := run.Format.Parse("s.yaml", []byte(strings.Replace(head, "name: test", "extends: b.yaml", 1)), yamldoc.BesideIn(tree{"b.yaml": head}.fs(), "s.yaml"))
	wantBad(t, err, "s.yaml:1: ", `needs the key "name"`)
}
