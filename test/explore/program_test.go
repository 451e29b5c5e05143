//go:build patched

package explore_test

import "testing"

// Its first run compiles controller-runtime with the patched runtime, which takes some minutes.
func TestFlawsAreFoundInAProgram(t *testing.T) {
	for _, f := range known {
		if f.name == "restart" || f.name == "credential" || f.name == "duplicate" {
			t.Run(f.name, func(t *testing.T) { f.check(t, "program.yaml") })
		}
	}
}
