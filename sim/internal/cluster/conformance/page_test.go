//go:build envtest

package conformance

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlsim/ctrlsim/internal/golden"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// TestPage keeps the page to what the cases claim. The cases themselves fail
// when a claim is untrue, either way.
func TestPage(t *testing.T) {
	const page, begin, end = "../../../../docs/cluster.md", "<!-- score: written by TestPage -rewrite -->\n", "<!-- end of score -->\n"
	var rows []string
	byName := slices.SortedFunc(slices.Values(cases), func(a, b *namedCase) int { return cmp.Compare(a.name, b.name) })
	for i, one := range byName {
		if i > 0 && byName[i-1].name == one.name {
			t.Errorf("two cases are named %q", one.name)
		}
		if one.differs != "" {
			rows = append(rows, fmt.Sprintf("| %s | %s |\n", one.name, one.differs))
		}
	}
	score := fmt.Sprintf("**%d of %d named cases agree** with kube-apiserver %s.%s. These are the other %d:\n\n| case | difference |\n|---|---|\n%s",
		len(cases)-len(rows), len(cases), apiserver.Version.Major, apiserver.Version.Minor, len(rows), strings.Join(rows, ""))

	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(content), begin)
	written, after, found := strings.Cut(rest, end)
	switch {
	case !found:
		t.Fatalf("%s has no place for the score", page)
	case golden.Rewriting():
		if err := os.WriteFile(page, []byte(before+begin+score+end+after), 0o644); err != nil {
			t.Fatal(err)
		}
	case written != score:
		t.Errorf("%s is out of date; run this test with -rewrite to make it say:\n%s", page, score)
	}
}
