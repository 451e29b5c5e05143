package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ctrlsim/ctrlsim/reports"
	"github.com/ctrlsim/ctrlsim/sim"
)

// atFault has what the failure of each flaw must name, as regular expressions. Where the
// flaw is that something is not written, the write is the attempt, or the one that came late.
var atFault = map[string]struct{ object, field, write string }{
	"stale-cache-surplus":    {`ConfigMap default/w-\w+ was written when`, `metadata.labels.widget is "w"`, `write: +11\.\d+s widget created ConfigMap default/w-`},
	"hot-loop-at-scale":      {`object: +Widget default/w-\d+`, `changes status.lastSync`, `write: .* widget updated Widget default/w-\d+: status.lastSync: .* -> `},
	"status-defeats-backoff": {`of Widget default/w `, `changes status.message`, `widget updated Widget default/w: status.message: "request 9: .* -> "request 10: `},
	"slow-recovery":          {`object: +Widget default/w `, `status.ready is true`, `(?s)write: +38m30\.\d+s widget updated Widget default/w.*backoff in 16m40s`},
	"crash-between-writes":   {`ConfigMap default/w is deleted`, `data.size was "small"`, `(?s)write: +2m0\.\d+s widget deleted ConfigMap default/w.*stopped: crash`},
	"finalizer-vs-namespace": {`Secret shop/w was gone`, `widget updated Widget shop/w: metadata.finalizers: .*clean-up`, `write: .* the namespace controller deleted Secret shop/w`},
	"two-owners":             {`object: +Deployment default/w `, `spec.replicas is 2`, `write: .* widget updated Deployment default/w: spec.replicas: 5 -> 2`},
	"blocked-worker":         {`(?s)object: +Widget default/quick-\d .*default/slow held one`, `status.ready is true`, `write: +5m0\.\d+s widget updated Widget default/quick-\d`},
	"missing-verb":           {`Widget default/w does not count`, `status.ready is absent`, `(?s)write: +no write has set this.*sent list Secret: 403`},
	"two-budgets":            {`Pod default/web-0 counts towards pods`, `spec.nodeName is "node-0"`, `sent create Pod default/web-0 eviction: 500 .*more than one`},
}

// Without `fails`, a flaw is a failure as a user would meet it.
func TestEachFailureNamesTheObjectTheFieldAndTheWrite(t *testing.T) {
	const longest = 30
	for name := range controllers {
		t.Run(name, func(t *testing.T) {
			source, err := os.ReadFile(filepath.Join("scenarios", name+".yaml"))
			if err != nil {
				t.Fatal(err)
			}
			parsed, err := sim.Parse(name+".yaml", regexp.MustCompile(`, fails: \[.*\]`).ReplaceAll(source, nil), nil)
			if err != nil {
				t.Fatal(err)
			}
			result, err := sim.Run(t.Context(), system(), parsed[0], sim.WithVariant("flawed"))
			if err != nil {
				t.Fatal(err)
			}
			var printed strings.Builder
			if err := reports.Table(&printed, []*sim.Result{result}, nil); err != nil {
				t.Fatal(err)
			}
			_, failure, _ := strings.Cut(printed.String(), "\nFAIL ")
			want := atFault[name]
			for _, pattern := range []string{want.object, want.field, want.write} {
				if pattern == "" || !regexp.MustCompile(pattern).MatchString(failure) {
					t.Errorf("nothing fits %q in:\n%s", pattern, failure)
				}
			}
			if lines := strings.Count(failure, "\n"); lines > longest {
				t.Errorf("the failure has %d lines:\n%s", lines, failure)
			}
		})
	}
}

func TestTheStoryOfASurplusChildShowsTheStaleList(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "explain", "stale-cache-surplus", "--variant", "flawed")
	cmd.Env = append(os.Environ(), asCommand+"=1")
	output, err := cmd.CombinedOutput()
	// Of three children the cache has the one that woke the reconcile, and lacks just the other two.
	want := regexp.MustCompile(`widget created it\n(?s:.*?)in reconcile 2, .*\n.* woken +by the watch event for: .* created ConfigMap .*\n` +
		`.* get Widget default/w: up to date\n.* list ConfigMap in default with widget=w: 1 found\n` +
		`( +stale +it had not yet seen: .* widget created ConfigMap .*\n){2}.* wrote `)
	if err != nil || !want.Match(output) {
		t.Errorf("%v\n%s", err, output)
	}
}
