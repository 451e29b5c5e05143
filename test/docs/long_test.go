//go:build long

package docs_test

import "testing"

// TestRealBug runs the blocks that need the two releases of Argo Rollouts that CI builds.
func TestRealBug(t *testing.T) { followAll(t, realBugSuite) }

// TestLong runs the blocks that need a build that CI has no time for.
func TestLong(t *testing.T) { followAll(t, longSuite) }

func followAll(t *testing.T, suite string) {
	for _, p := range pagesOf(t, suite) {
		t.Run(p.name(), func(t *testing.T) { follow(t, p, suite, workFolder(t)) })
	}
}
