package kerneltest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ctrlsim/ctrlsim/internal/golden"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
)

// Note adds a line to a transcript, after the present time.
type Note func(format string, args ...any)

// Verbs has what each step of a script does.
type Verbs map[string]func(golden.Step)

// Script runs each step of a transcript's case as a task at its time, and returns what was noted.
func Script(t *testing.T, input string, begin func(*kernel.Kernel, Note) Verbs) string {
	t.Helper()
	steps, others := golden.Steps(t, input)
	if strings.TrimSpace(others) != "" {
		t.Fatalf("these lines begin with no time:\n%s", others)
	}
	var notes strings.Builder
	err := Play(t, func(k *kernel.Kernel) {
		verbs := begin(k, func(format string, args ...any) {
			fmt.Fprintln(&notes, trace.Clock(k.Now()), strings.TrimSpace(fmt.Sprintf(format, args...)))
		})
		for _, step := range steps {
			if do := verbs[step.Verb]; do != nil {
				k.At(step.At, func() { do(step) })
			} else {
				t.Errorf("unknown verb %q", step.Verb)
			}
		}
	})
	if err != nil {
		fmt.Fprintln(&notes, "the run stops:", err)
	}
	return notes.String()
}
