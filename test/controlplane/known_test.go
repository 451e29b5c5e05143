//go:build patched

package controlplane

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A knownDifference stays. The docs list it by its words.
type knownDifference struct {
	pattern, words string
	// seeds, if there are any, are the only scenarios in which a race of the real controllers is excused.
	seeds []uint64
}

var known = []knownDifference{
	{pattern: `^state: Endpoint.* .*last-change-trigger-time`, words: "last-change-trigger-time"},
	{pattern: `^state: Pod .*PodScheduled\]\.message = (0/|persistentvolumeclaim)`, words: "`Unschedulable` message"},
	{pattern: `^time: Namespace Namespace(Content|Finalizers)Remaining: `, words: "NamespaceContentRemaining"},
	{pattern: `^state: ConfigMap \S+ .metadata.ownerReferences`, words: "references to several owners"},
	{pattern: `^(state: DaemonSet \S+ \.|time: \S+ DaemonSet )status\.`, words: "`numberMisscheduled`", seeds: []uint64{498}},
	{pattern: `^order: \S+ ordered pods`, words: "a drain that polls", seeds: []uint64{607}},
	{pattern: `^time: n[01] (Pod |pods ever made|Deployment status\.)`, words: "for about a second", seeds: []uint64{600, 642, 729}},
	{pattern: `^(state: (Pod|StatefulSet) n1/|time: n1 )`, words: "deleted or fenced node", seeds: []uint64{767}},
}

func isKnown(seed uint64, difference string) bool {
	return slices.ContainsFunc(known, func(k knownDifference) bool {
		return (k.seeds == nil || slices.Contains(k.seeds, seed)) && regexp.MustCompile(k.pattern).MatchString(difference)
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
