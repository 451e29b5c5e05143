package kubectl

import (
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/pack"
)

// lastApplied has each applied object as it was last given. A scenario may give hundreds
// of thousands, and few of them twice, so they are kept packed.
type lastApplied struct {
	// objects has them by kind and namespace, and then by name.
	objects    map[trace.Ref]map[string]applied
	dictionary pack.Dictionary
}

// applied is an object, and the number of the apply that gave it.
type applied struct {
	body   pack.Packed
	number int
}

func placeOf(ref trace.Ref) trace.Ref {
	ref.Name = ""
	return ref
}

func (l *lastApplied) set(ref trace.Ref, body []byte, number int) {
	place := placeOf(ref)
	if l.objects[place] == nil {
		l.objects[place] = map[string]applied{}
	}
	l.objects[place][ref.Name] = applied{l.dictionary.Pack(body), number}
}

// number is 0 for an object that was never applied.
func (l *lastApplied) number(ref trace.Ref) int { return l.objects[placeOf(ref)][ref.Name].number }

// body is nil for an object that was never applied.
func (l *lastApplied) body(ref trace.Ref) []byte {
	if last, ok := l.objects[placeOf(ref)][ref.Name]; ok {
		return l.dictionary.Unpack(last.body)
	}
	return nil
}
