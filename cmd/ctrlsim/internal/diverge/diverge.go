// Package diverge finds where two traces of one run part, and guesses why.
package diverge

import (
	"encoding/json"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/ctrlsim/ctrlsim/internal/trace"
)

// Fork is the first event in which two traces differ.
type Fork struct {
	Seq int64
	At  time.Duration
	// First and Second describe the event in each trace.
	First, Second string
	// Before describes the last events that the traces share, oldest first.
	Before []string
	Cause  string
}

// shared is the number of events in Fork.Before.
const shared = 4

// Find returns nil if the traces have the same events, logs and samples aside.
func Find(first, second io.Reader) (*Fork, error) {
	nextA, stopA := iter.Pull2(hashed(first))
	defer stopA()
	nextB, stopB := iter.Pull2(hashed(second))
	defer stopB()
	var before []*trace.Event
	for {
		a, errA, _ := nextA()
		b, errB, _ := nextB()
		if err := errors.Join(errA, errB); err != nil || a == nil && b == nil {
			return nil, err
		}
		if a == nil || b == nil {
			return nil, errors.New("a trace has no end")
		}
		if text(a) == text(b) {
			before = append(before[max(0, len(before)-shared+1):], a)
			continue
		}
		fork := &Fork{Seq: a.Seq, At: min(a.At, b.At), First: a.Describe(), Second: b.Describe(), Cause: cause(a, b)}
		if fork.First == fork.Second {
			x, y := Excerpts(text(a), text(b))
			fork.First, fork.Second = fork.First+": "+x, fork.Second+": "+y
		}
		for _, e := range before {
			fork.Before = append(fork.Before, e.Describe())
		}
		return fork, nil
	}
}

func hashed(r io.Reader) iter.Seq2[*trace.Event, error] {
	return func(yield func(*trace.Event, error) bool) {
		for e, err := range trace.Read(r) {
			aside := err == nil && !e.Type.Hashed() && e.Type != trace.TypeRun
			if !aside && !yield(e, err) {
				return
			}
		}
	}
}

// text gives the JSON of what was read from JSON, which cannot fail.
func text(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

// Excerpts cuts two texts to the neighborhood of their first difference.
func Excerpts(a, b string) (string, string) {
	const around = 40
	x, y := []rune(a), []rune(b)
	at := 0
	for at < min(len(x), len(y)) && x[at] == y[at] {
		at++
	}
	cut := func(s []rune) string { return "..." + string(s[max(0, at-around):min(len(s), at+around)]) + "..." }
	return cut(x), cut(y)
}

func cause(a, b *trace.Event) string {
	const (
		jitter = "a delay comes from a source of chance that is not seeded, such as math/rand/v2 or an SDK's jitter"
		order  = "the controller ranges over a map, selects on several ready channels, or lets goroutines race"
		value  = "a value comes from a source of chance that is not seeded, such as crypto/rand or math/rand/v2, or from the process or the machine"
	)
	switch {
	case a.Type != b.Type || a.Object.Kind != b.Object.Kind:
		return "the runs did different things: " + order + "; or " + jitter
	case a.Object != b.Object:
		return "the runs turned to different objects: " + order + "; or a name is random"
	case a.Change != nil && b.Change != nil && text(a.Change) != text(b.Change):
		if slices.Equal(words(text(a.Change)), words(text(b.Change))) {
			return "the same values were written in another order: the controller ranges over a map without sorting"
		}
		return "different values were written: " + value + "; or it is picked by ranging over a map"
	case a.Outcome != nil && b.Outcome != nil && a.Outcome.Error != b.Outcome.Error:
		return "the errors differ: their text holds an address or something random, or follows the order of a map"
	case a.Call != nil && b.Call != nil && (a.Call.Operation != b.Call.Operation || a.Call.Path != b.Call.Path):
		return "the runs made different calls: " + order + "; or a path holds something random"
	}
	return "the same thing happened at different times: " + jitter + "; or " + order
}

func words(s string) []string {
	all := strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slices.Sort(all)
	return all
}
