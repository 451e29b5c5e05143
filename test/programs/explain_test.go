//go:build patched

package programs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExplainTellsOfAProgram(t *testing.T) {
	// The Secret's watch event is still on its way when the ConfigMap's second change wakes the operator.
	file := write(t, strings.Replace(copying("none"), "{name: a}}}]", `{name: a}}},
  {at: 0s, fault: {kind: Secret, watchLag: 1m}},
  {at: 10s, patch: {kind: ConfigMap, name: a, merge: {data: {k: v}}}}]`, 1))
	results := filepath.Join(filepath.Dir(file), "results.json")
	out, err := command(t, nil, "run", file, "-o", "json").Output()
	if err == nil {
		err = os.WriteFile(results, out, 0o644)
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	// The result is of a run without a trace, and the replay, which has one, must give its hash.
	ctrlsim(t, 0, "explain "+results+" Secret/a --from "+file,
		"configmap created it", "first list, after: 0s scenario created ConfigMap default/a",
		"sent create Secret default/a: 409", `by the watch event for: 10s scenario updated ConfigMap default/a: data.k: "v"`,
		"unseen  it had not yet seen: ", "cannot be seen")
}

func TestExplainTellsOfAPlainWorkQueue(t *testing.T) {
	// The second change is made before the watch event of the first has come.
	file := write(t, `duration: 10m
programs: {sample: {dir: TESTDATA/sample}}
cluster: {watchLag: 5s}
timeline:
  - {at: 1m, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}
  - {at: 1m2s, patch: {kind: ConfigMap, name: a, merge: {data: {k: v}}}}
`)
	ctrlsim(t, 0, "explain "+file+" Secret/a", "sample created it", "in reconcile 2, of default/a by sample/0",
		"by the watch event for: 1m scenario created ConfigMap default/a", "unseen  it had not yet seen: 1m2s scenario updated ConfigMap default/a")
}
