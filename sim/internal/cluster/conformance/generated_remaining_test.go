//go:build envtest

package conformance

import (
	"os"
	"strings"
	"testing"
)

// remaining matches the generated requests on which the servers disagree, each with the words that docs/cluster.md has for it.
var remaining = map[string]string{
	`^update (EndpointSlice .*deprecatedTopology|ResourceSlice spec\.(devices\[0\]\.(` + gatedOfDevice + `)|perDeviceNodeSelection|sharedCounters) =|\w+WebhookConfiguration .*caBundle = "")`: "An update that only sets an empty `caBundle`, or a field that is then dropped, raises the generation of a few kinds on a real server, but not in the simulator.",

	`^update ResourceClaim status\.allocation.*shareID`: "Both servers drop a `shareID` in an allocation, but a real server then also forgets that device's status.",

	`^\w+ Service spec\.(ports\[0\]\.nodePort|healthCheckNodePort) =`: "The simulator rejects a dry run with a node port out of range. A real server rejects only the actual write.",

	`^create Pod spec\.(runtimeClassName|overhead) =|^update Service spec\.ports =|^update Job spec\.completions = null`: "Both servers reject these, but with different codes: a malformed `runtimeClassName` or `overhead`, a duplicate node port, and an update that removes an indexed Job's `completions`.",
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
