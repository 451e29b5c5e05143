package scenario

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/expr"
	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
)

// This file works out what one variant expands to, without expanding it and without a system.

// extent is the size of one use of a verb.
type extent struct {
	// values counts all, and computed those that came from `i` or `self`.
	values, computed int
	// kinds counts the objects that it applies.
	kinds map[string]int
}

func extentOf(objects []*Node) extent {
	size := extent{kinds: map[string]int{}}
	for _, object := range objects {
		size.values += weight(object)
		size.kinds[Text(object.Get("kind"))]++
	}
	return size
}

// budget is what a variant has used of its limits.
type budget struct {
	values, objects int
	// kinds counts the objects that the timeline applies.
	kinds map[string]int
	// files has the values in each file that it reads.
	files map[*loaded]int
	// played counts the values during the run, in which expressions may give
	// more than they did in the repetitions that were tried before it.
	played atomic.Int64
}

func newBudget() *budget { return &budget{kinds: map[string]int{}, files: map[*loaded]int{}} }

func tooMuchPlayed(pos input.Pos) error {
	return tooLarge(pos, "the steps and reactions expand to more than the limit of %d values, or about 1 GiB; use fewer or smaller objects", maxPlayed)
}

func (b *budget) charge(pos input.Pos, values, times int) error {
	if times > 0 && values > (maxPlayed-b.values)/times {
		return tooMuchPlayed(pos)
	}
	b.values += values * times
	return nil
}

func (b *budget) play(pos input.Pos, values int) error {
	if b.played.Add(int64(values)) > maxPlayed {
		return tooMuchPlayed(pos)
	}
	return nil
}

// extent measures a verb's value, with the files that it names.
func (r *stepReader) extent(d compiledVerb, n *Node) extent {
	if d.Key.shape != SomeManifests {
		return extent{values: weight(n)}
	}
	size := extentOf(manifest.Flatten(slices.DeleteFunc(slices.Clone(items(n)), isSource)))
	for _, item := range items(n) {
		if !isSource(item) || size.values > maxPlayed {
			continue
		}
		l := r.load(item) // reading the step reports its error
		size.values += l.size.values
		for kind, count := range l.size.kinds {
			size.kinds[kind] += count
		}
		if !r.running {
			r.budget.files[l] = l.size.values
		}
	}
	return size
}

// sample measures a verb for vars. Mistakes other than of size are left to those who read it.
func (r *stepReader) sample(d compiledVerb, vars *expr.Vars) extent {
	if r.err != nil {
		return extent{}
	}
	computed := 0
	n, err := d.body.fillCounting(vars, &computed)
	if err == nil {
		size := r.extent(d, withoutLeftOut(n, d.Key.shape))
		size.computed = computed
		return size
	}
	if errors.As(err, new(sizeError)) {
		r.keep(err)
	}
	return extent{}
}

// chargeStep counts a step against the limits, each repetition as the largest
// of the first two, the middle one and the last. It gives that size.
func (r *stepReader) chargeStep(s Step, d compiledVerb) int {
	if r.err != nil {
		return 0
	}
	largest := r.sample(d, nil)
	if d.body.fixed == nil {
		previous := -1
		for _, i := range []int{0, 1, s.Count / 2, s.Count - 1} {
			if i <= previous || i >= s.Count {
				continue
			}
			if size := r.sample(d, &expr.Vars{Index: i}); size.values >= largest.values {
				largest = size
			}
			previous = i
		}
	}
	r.params.spent += largest.computed
	r.keep(r.params.spend(nil, d.body.from))
	b := r.budget
	for kind, count := range largest.kinds {
		b.objects, b.kinds[kind] = b.objects+count*s.Count, b.kinds[kind]+count*s.Count
	}
	if b.objects > maxObjects {
		r.keep(tooLarge(s.Pos, "the timeline applies more than the limit of %d objects", maxObjects))
	}
	// A step that never runs is still read once.
	r.keep(b.charge(s.Pos, largest.values, max(s.Count, 1)))
	b.played.Add(-int64(largest.values)) // the engine asks for the first repetition twice
	return largest.values
}

// chargeChanges counts the large patches and reactions once for each object that they may be for.
func (r *stepReader) chargeChanges(steps []step, reactions *Node) {
	for _, s := range steps {
		if s.verb.PerObject && s.Count > 0 {
			r.chargeEach(s.Pos, s.verb.body.from, s.size)
		}
	}
	// Reading a reaction finds its mistakes, and counts its params. With `self` open, this needs no kind.
	params := *r.params
	for _, n := range r.written(reactions, "reactions") {
		trial := *r
		trial.params = &params
		v, body, rest := trial.splitVerb(n, "a reaction")
		if trial.err != nil {
			return
		}
		size := trial.sample(trial.compileVerb(v, body, rest, expr.Scope{Self: &catalog.Field{}}), nil).values
		if errors.As(trial.err, new(sizeError)) {
			r.keep(trial.err)
		}
		r.keep(r.budget.charge(n.Pos, size, 1))
		r.chargeEach(n.Pos, n.Get("when"), size)
	}
}

// chargeEach counts a change for each applied object of the kind that target chooses.
func (r *stepReader) chargeEach(pos input.Pos, target *Node, size int) {
	kind := target.Get("kind")
	if r.err != nil || size <= smallChange || kind == nil || target.Get("name") != nil {
		return
	}
	if kind, err := r.params.expand(kind, AText); err == nil {
		bare, _, _ := strings.Cut(kind.Text, ".")
		r.keep(r.budget.charge(pos, size-smallChange, r.budget.kinds[bare]))
	}
}
