package docs_test

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// job is the part of a GitHub Actions job that its commands depend on.
type job struct {
	Needs    string
	Strategy struct{ Matrix struct{ Shard []int } }
	Steps    []struct{ Name, Run string }
}

// runWorkflow gives a workflow to actionlint, from $ACTIONLINT or the PATH, and runs its `run` steps.
// Jobs that need another come last, and each runs once for every `shard` of its matrix. The jobs share
// the page's folder, which stands in for their artifacts. The step named "Install ctrlsim" is left to
// `make test-install`, and $SEEDS is small.
func (r *reader) runWorkflow(b block) {
	var w struct{ Jobs map[string]job }
	if err := yaml.Unmarshal([]byte(b.text), &w); err != nil {
		r.Fatalf("%s:%d: %v", r.page.path, b.line, err)
	}
	if b.file() == "" {
		r.Fatalf("%s:%d: a workflow must begin with its file's path", r.page.path, b.line)
	}
	r.run(command{text: `"${ACTIONLINT:-actionlint}" ` + b.file(), line: b.line})
	r.env = append(r.env, "SEEDS=2", "GITHUB_STEP_SUMMARY="+filepath.Join(r.TempDir(), "summary.md"))
	ran := 0
	for _, j := range slices.SortedFunc(maps.Values(w.Jobs), func(a, b job) int { return cmp.Compare(a.Needs, b.Needs) }) {
		shards := j.Strategy.Matrix.Shard
		for i := range max(1, len(shards)) {
			for _, step := range j.Steps {
				if step.Run == "" || step.Name == "Install ctrlsim" {
					continue
				}
				text := step.Run
				if len(shards) > 0 {
					text = strings.ReplaceAll(text, "${{ matrix.shard }}", fmt.Sprint(shards[i]))
				}
				r.run(command{text: text, line: b.line})
				ran++
			}
		}
	}
	if ran == 0 {
		r.Errorf("%s:%d: the workflow has no command", r.page.path, b.line)
	}
}
