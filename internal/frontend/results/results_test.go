package results

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/ctrlsim/ctrlsim/sim"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func sample(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile("testdata/v1alpha1.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTheStoredSampleOpensHoweverItWasSaved(t *testing.T) {
	want := sample(t)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(want)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{want, "\ufeff" + strings.ReplaceAll(want, "\n", "\r\n"), utf16} {
		f, err := Read("f.json", []byte(saved))
		if err != nil {
			t.Fatal(err)
		}
		var got strings.Builder
		if err := f.Write(&got); err != nil || got.String() != want {
			t.Errorf("written back (%v):\n%s", err, &got)
		}
	}
}

func TestReadRefuses(t *testing.T) {
	good := sample(t)
	swap := func(from, to string) string { return strings.Replace(good, from, to, 1) }
	const header = `{"apiVersion": "ctrlsim.dev/v1alpha1", "kind": "Results"`
	const run = `{"scenario": "a", "variant": "b", "metrics": {}}`
	for text, want := range map[string]string{
		"":                               "f.json:1: this is not valid JSON",
		good[:100]:                       "f.json:6: this is not valid JSON",
		good + good:                      "this is not valid JSON",
		"[]":                             "not a ctrlsim Results file",
		swap("Results", "Baseline"):      `the kind is "Baseline"`,
		swap("v1alpha1", "v1"):           `the apiVersion is "ctrlsim.dev/v1"`,
		swap(`"seed": 3`, `"seed": "3"`): "f.json:16: runs.seed cannot be of type string",
		swap(`"passed"`, `"pssed"`):      `unknown field "runs[0].pssed"`,
		header + "}":                     `no "runs" list`,
		header + `, "runs": [null]}`:     "run 1 lacks",
		header + `, "runs": [` + run + "," + run + "]}": "holds a/b seed 0 twice",
	} {
		if _, err := Read("f.json", []byte(text)); !errors.Is(err, sim.ErrBadInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func split(runs, count int) (whole []*sim.Result, shards []Named) {
	for i := range count {
		shards = append(shards, Named{fmt.Sprint(i), &File{Shard: &Shard{Index: i, Count: count, Runs: runs, Plan: "p"}}})
	}
	for i := range runs {
		whole = append(whole, &sim.Result{Scenario: "s", Variant: "v", Seed: int64(i), Build: "plain"})
		shards[i%count].Runs = append(shards[i%count].Runs, whole[i])
	}
	return whole, shards
}

func TestMergeRestoresTheOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole, shards := split(rapid.IntRange(1, 20).Draw(t, "runs"), rapid.IntRange(1, 7).Draw(t, "shards"))
		merged, err := Merge(rapid.Permutation(shards).Draw(t, "order"))
		if err != nil || !reflect.DeepEqual(merged, &File{Runs: whole}) {
			t.Fatalf("got %+v, %v", merged, err)
		}
	})
}

func TestMergeRefuses(t *testing.T) {
	for want, spoil := range map[string]func(s []Named){
		"0 and 1 are both shard 0/3":           func(s []Named) { s[1].Shard.Index = 0 },
		"1: this is not a shard":               func(s []Named) { s[1].Shard = nil },
		"there can be no shard 0/0":            func(s []Named) { s[0].Shard.Count = 0 },
		"1 comes from commit a, and 2 from b":  func(s []Named) { s[1].Shard.Revision, s[2].Shard.Revision = "a", "b" },
		"differ in --until":                    func(s []Named) { s[1].Until = "1m" },
		"one of 4 shards":                      func(s []Named) { s[1].Shard.Count = 4 },
		"differ in their scenarios":            func(s []Named) { s[2].Shard.Plan = "q" },
		"holds 1 runs where shard 1/3 has 2":   func(s []Named) { s[1].Runs = s[1].Runs[:1] },
		"and 2 from the patched build":         func(s []Named) { s[2].Runs[0].Build = "patched" },
		"is not the one that an earlier shard": func(s []Named) { s[2].Runs[1].ScenarioHash = "edited" },
	} {
		_, shards := split(6, 3)
		spoil(shards)
		if _, err := Merge(shards); !errors.Is(err, sim.ErrBadInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	_, shards := split(6, 40)
	if _, err := Merge(shards[:1]); err == nil || !strings.HasPrefix(err.Error(), "39 shards missing: 1/40, 2/40") || !strings.HasSuffix(err.Error(), "10/40, ...") {
		t.Errorf("got %v", err)
	}
}
