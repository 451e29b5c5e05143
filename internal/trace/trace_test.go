package trace

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"
)

func TestClock(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "0s", 1500 * time.Nanosecond: "1.5µs", 5 * time.Millisecond: "5ms", 10 * time.Minute: "10m", 2 * time.Hour: "2h",
		90 * time.Minute: "1h30m", 26*time.Minute + 30400*time.Microsecond: "26m0.03s", time.Hour + 10*time.Second: "1h0m10s",
	} {
		if got := Clock(d); got != want {
			t.Errorf("Clock(%d) = %s, want %s", d, got, want)
		}
	}
}

func object(t *testing.T, text string) (decoded map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

func TestAWrittenChangeHasADiffAndNoSecret(t *testing.T) {
	change := &Event{Type: TypeChange, Object: Ref{Kind: "Secret", Name: "s"}, Change: &Change{
		Op:  "updated",
		Old: object(t, `{"metadata": {"resourceVersion": "1"}, "data": {"gone": "b25l", "same": "dHdv"}}`),
		New: object(t, `{"metadata": {"resourceVersion": "2", "managedFields": [], "annotations": {"`+lastApplied+`": "dGhyZWU"}},
			"data": {"new": "dGhyZWU", "same": "dHdv"}}`),
	}}
	var file bytes.Buffer
	w := NewWriter(&file)
	if w.Write(change); w.Flush() != nil {
		t.Fatal(w.Flush())
	}
	const want = `{"data":{"gone":null,"new":"(hidden)"},"metadata":{"annotations":{"` + lastApplied + `":"(hidden)"}}}`
	const described = `data.gone: "(hidden)" -> absent, data.new: "(hidden)", metadata.annotations.` + lastApplied + `: "(hidden)"`
	if !strings.Contains(file.String(), `"diff":`+want) || !strings.HasSuffix(change.Describe(), described) {
		t.Errorf("written: %sdescribed: %s", &file, change.Describe())
	}
	if change.Change.New["data"].(map[string]any)["new"] != "dGhyZWU" || change.Change.Diff != nil {
		t.Error("writing the event changed it")
	}
}

func TestTheHashSeesContentAndNotMapOrder(t *testing.T) {
	hash := func(text string) string {
		h := NewHash()
		h.Add(&Event{Type: TypeChange, Change: &Change{New: object(t, text)}})
		return h.String()
	}
	seen := map[string]string{}
	for _, text := range []string{
		`{"a": "b", "c": {"d": 1, "e": [true]}}`, `{"a": "b", "c": {"d": 2, "e": [true]}}`, `{"a": "b", "c": {"d": 1, "e": [false]}}`,
		`{"a": "b", "c": {"d": 1}, "e": [true]}`, `{"ab": "", "c": {"d": 1, "e": [true]}}`, `{"a": null, "c": {"d": 1, "e": [true]}}`,
	} {
		for range 10 {
			seen[hash(text)] = text
		}
	}
	if len(seen) != 6 {
		t.Errorf("six objects have the hashes %v", seen)
	}
}

// The sample is a trace as it was first released. It must never be rewritten.
func TestAReleasedTraceOpensWhole(t *testing.T) {
	released, err := os.ReadFile("testdata/v1alpha1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var again bytes.Buffer
	w := NewWriter(&again)
	for e, err := range Read(bytes.NewReader(released)) {
		if err != nil {
			t.Fatal(err)
		}
		w.Write(e)
	}
	if err := w.Flush(); err != nil || again.String() != string(released) {
		t.Errorf("read and written again (%v):\n%s", err, &again)
	}
}

func TestReadRefusesWhatItCannotRead(t *testing.T) {
	for text, want := range map[string]string{
		`{"type": "run", "run": {"apiVersion": "ctrlsim.dev/v2"}}`: `"ctrlsim.dev/v2"`,
		`{"type": "end"}` + "\n" + `{"type": "en`:                  "event 2",
	} {
		var last error
		for _, last = range Read(strings.NewReader(text)) {
			continue
		}
		if last == nil || !strings.Contains(last.Error(), want) {
			t.Errorf("%s gave %v", text, last)
		}
	}
}
