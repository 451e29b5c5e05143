//go:build envtest

package conformance

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
)

var (
	requests  = flag.Int("requests", 500, "how many random requests to compare")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first random sequence")
)

const sequenceLength = 100

func TestRandomRequests(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	reached := map[string]int{}
	t.Run("seed", func(t *testing.T) {
		for i := range (*requests + sequenceLength - 1) / sequenceLength {
			seed := *firstSeed + uint64(i)
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				w := playSequence(t, seed)
				if len(w.differences) > 0 {
					// Managers are ordered by the second in which they wrote, and a
					// second may end between the two servers' turns. That does not repeat.
					t.Logf("playing again after:\n%s", w.differences[0])
					w = playSequence(t, seed)
				}
				if len(w.differences) > 0 {
					t.Errorf("%s\nafter:\n%s\nreplay with -requests %d -seed %d", w.differences[0], strings.Join(w.history(), "\n"), sequenceLength, seed)
				}
				mu.Lock()
				defer mu.Unlock()
				for _, s := range w.steps {
					reached[s.verb]++
					reached[fmt.Sprint(s.status)]++
				}
			})
		}
	})
	var counts []string
	for _, name := range slices.Sorted(maps.Keys(reached)) {
		counts = append(counts, fmt.Sprint(name, ": ", reached[name]))
	}
	t.Log(strings.Join(counts, ", "))
	for name := range strings.FieldsSeq("get list watch create update patch apply delete deletecollection 200 201 400 401 403 404 405 409 415 422 500") {
		if reached[name] == 0 && *requests > sequenceLength {
			t.Errorf("no request reached %s", name)
		}
	}
}

// walk is one random sequence of requests about a few objects.
type walk struct {
	*pair
	dice *rand.Rand
	// seen holds the states of each object that the walk has been told of, by path.
	seen  map[string][]*reply
	steps []step
}

type step struct {
	verb, object, text string
	status             int
}

func playSequence(t *testing.T, seed uint64) *walk {
	w := &walk{pair: newPair(t), dice: rand.New(rand.NewPCG(seed, 0)), seen: map[string][]*reply{}}
	// Two kinds give each object a long history.
	kinds := []randomKind{randomKinds[int(seed)%len(randomKinds)], pick(w, randomKinds...)}
	for len(w.steps) < sequenceLength && len(w.differences) == 0 {
		w.step(pick(w, kinds...), pick(w, "a", "a", "b"))
	}
	if len(w.differences) == 0 {
		w.finish()
	}
	return w
}

func pick[T any](w *walk, choices ...T) T { return choices[w.dice.IntN(len(choices))] }

// rarely returns one of the choices one time in n, and else nothing.
func (w *walk) rarely(n int, choices ...string) string {
	if w.dice.IntN(n) > 0 {
		return ""
	}
	return pick(w, choices...)
}

// history returns the last writes to the object of the last step.
func (w *walk) history() (lines []string) {
	for _, s := range w.steps {
		if s.object == w.steps[len(w.steps)-1].object && s.status < 300 && s.verb != "get" && s.verb != "list" {
			lines = append(lines, s.text)
		}
	}
	return lines[max(0, len(lines)-12):]
}

func (w *walk) send(verb, object, method, path, body string, options ...option) {
	got := w.do(0, method, path, body, options...)
	w.steps = append(w.steps, step{verb, object, fmt.Sprintf("  %d %s %s %.300s", got.status, method, path, body), got.status})
	if got.rv() != "" && got.uid() != "" && got.at("kind") != "Scale" && !strings.Contains(path, "dryRun") {
		w.seen[object] = append(w.seen[object], got)
	}
}

// recalled returns a state of an object, mostly the last. It is nil if none has been seen.
func (w *walk) recalled(object string) *reply {
	states := w.seen[object]
	if len(states) == 0 {
		return nil
	}
	return states[max(0, len(states)-pick(w, 1, 1, 1, 1, 2, 5))]
}
