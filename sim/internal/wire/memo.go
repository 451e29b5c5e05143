package wire

import (
	"hash/maphash"
	"sync/atomic"

	"github.com/ctrlsim/ctrlsim/sim/internal/shortcut"
)

const (
	memoSize = 1 << 12
	// longestCommon bounds the texts that are shared. Longer ones seldom repeat.
	longestCommon = 64
)

// memo holds what the JSON that comes again and again stands for, so that objects share it.
type memo [memoSize]struct {
	// seen is part of the hash of the last text that was not known.
	seen  atomic.Uint32
	known atomic.Pointer[meaning]
}

type meaning struct {
	text  string
	value any
}

var (
	memoSeed         = maphash.MakeSeed()
	texts, fieldSets memo
)

// find returns a text's meaning if it is known. If it is not, but has come before, it returns where to put that.
func (m *memo) find(text []byte) (*meaning, *atomic.Pointer[meaning]) {
	hash := maphash.Bytes(memoSeed, text)
	place := &m[hash%memoSize]
	if known := place.known.Load(); known != nil && known.text == string(text) {
		return known, nil
	}
	if tag := uint32(hash >> 32); place.seen.Swap(tag) != tag {
		return nil, nil
	}
	return nil, &place.known
}

// shared returns nil for a text that is not common.
func shared(text []byte) *meaning {
	if len(text) > longestCommon {
		return nil
	}
	known, place := texts.find(text)
	if place != nil {
		known = &meaning{text: string(text)}
		known.value = known.text
		place.Store(known)
	}
	return known
}

func common(text []byte) string {
	if known := shared(text); known != nil {
		return known.text
	}
	return string(text)
}

// common is text, for one that many objects are likely to have.
func (s *scanner) common() string { return common(s.unquoted()) }

// FieldSet decodes the fields of a manager. Other sets share its parts, so it must not be modified.
func FieldSet(data []byte) (set any) {
	s := &scanner{data: data}
	if shortcut.On() {
		if quick := s.fieldSet(); s.finished() {
			return quick
		}
	}
	_ = Unmarshal(data, &set) // the field manager lets no bad one through
	return set
}

func (s *scanner) fieldSet() any {
	start := s.at
	text := s.skip()
	known, place := fieldSets.find(text)
	switch {
	case s.failed:
		return nil
	case known != nil:
		return known.value
	}
	s.at = start
	set := readMap(s, (*scanner).fieldSet)
	if place != nil && !s.failed && s.at == start+len(text) {
		place.Store(&meaning{string(text), set})
	}
	return set
}
