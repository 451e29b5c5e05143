//go:build envtest

package conformance

import (
	"os"
	"strings"
	"testing"
)

// remaining matches the generated requests on which the servers disagree, each with the words that docs/cluster.md has for it.
var remaining = map[string]string{
	`^update (EndpointSlice .*deprecatedTopology|ResourceSlice spec\.(devices\[0\]\.(` + gatedOfDevice + `)|perDeviceNodeSelection|sharedCounters) =|\w+WebhookConfiguration .*caBundle = "")`: "An update that only sets an empty `caBundle`, or a field that is then dropped, raises the generation of a few kinds on a real server, and not here.",

	`^update ResourceClaim status\.allocation.*shareID`: "A `shareID` in an allocation, which both drop, makes a real server forget that device's status.",

	`^\w+ Service spec\.(ports\[0\]\.nodePort|healthCheckNodePort) =`: "A dry run with a node port out of range is refused here. A real server refuses only the write itself.",

	`^create Pod spec\.(runtimeClassName|overhead) =|^update Service spec\.ports =|^update Job spec\.completions = null`: "Both refuse these, with different codes: a malformed `runtimeClassName` or `overhead`, a doubled node port, and an indexed Job that loses its `completions`.",
}

const gatedOfDevice = `allNodes|allowMultipleAllocations|binding\w+|bindsToNode|consumesCounters|nodeName|nodeSelector|taints|capacity\.memory\.requestPolicy`

func TestPageListsWhatRemains(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/cluster.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, words := range remaining {
		if !strings.Contains(string(page), words) {
			t.Errorf("the page lacks: %s", words)
		}
	}
}
