//go:build patched

package controlplane

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// known has the differences that stay, each with the words by which the docs list it.
var known = []struct{ pattern, words string }{
	{`^state: Endpoint.* .*last-change-trigger-time`, "last-change-trigger-time"},
	{`^state: Pod .*PodScheduled\]\.message = (0/|persistentvolumeclaim)`, "`Unschedulable` message"},
	{`^time: Namespace Namespace(Content|Finalizers)Remaining: `, "NamespaceContentRemaining"},
	{`^state: ConfigMap \S+ .metadata.ownerReferences`, "references to several owners"},
}

func isKnown(difference string) bool {
	return slices.ContainsFunc(known, func(k struct{ pattern, words string }) bool {
		return regexp.MustCompile(k.pattern).MatchString(difference)
	})
}

func TestTheDocsListEachKnownDifference(t *testing.T) {
	page, err := os.ReadFile("../../docs/control-plane.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, k := range known {
		if !strings.Contains(string(page), k.words) {
			t.Errorf("the page lacks %q", k.words)
		}
	}
}
