// Package wire owns the short cuts through an object's bytes. client-go scans
// the JSON of a reply four times, and that of a watch event nine. Each short cut
// takes only the compact JSON that Go writes, and gives what Kubernetes' own code
// would. It leaves all else to that code, errors included.
package wire

import (
	"bytes"
	"encoding/json"
	"strconv"
	"unicode/utf8"

	kjson "sigs.k8s.io/json"
)

// maxDepth is far below encoding/json's limit, which is thus left to refuse.
const maxDepth = 100

// The traits of a byte within a string.
const (
	// special ends the string, or may not stand for itself.
	special = 1 << iota
	// respelled is what encoding/json might write in another way.
	respelled
)

var traits = func() (all [256]uint8) {
	for c := range all {
		switch {
		case c < ' ' || c >= utf8.RuneSelf:
			all[c] = special | respelled
		case c == '"' || c == '\\':
			all[c] = special
		case c == '<' || c == '>' || c == '&':
			all[c] = respelled
		}
	}
	return all
}()

// scanner reads compact JSON. Once it has failed, all that it returns is void.
type scanner struct {
	data      []byte
	at, depth int
	failed    bool
	// strict fails on a key that its struct lacks.
	strict bool
}

func (s *scanner) fail() { s.at, s.failed = len(s.data), true }

// finished reports whether all was read, but for the end of a line.
func (s *scanner) finished() bool {
	s.take('\n')
	return !s.failed && s.at == len(s.data)
}

func (s *scanner) peek() byte {
	if s.at < len(s.data) {
		return s.data[s.at]
	}
	return 0
}

func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

func (s *scanner) need(c byte) {
	if !s.take(c) {
		s.fail()
	}
}

func (s *scanner) word(word string) bool {
	end := s.at + len(word)
	if end > len(s.data) || string(s.data[s.at:end]) != word {
		return false
	}
	s.at = end
	return true
}

// open begins an object or an array, and reports whether it has an item.
func (s *scanner) open(opening, closing byte) bool {
	if s.need(opening); s.take(closing) {
		return false
	}
	if s.depth++; s.depth > maxDepth {
		s.fail()
	}
	return !s.failed
}

// next follows an item, and reports whether there is another.
func (s *scanner) next(closing byte) bool {
	if s.take(',') {
		return true
	}
	s.need(closing)
	s.depth--
	return false
}

// literal returns a string as it stands. It is plain if its quotes are all that it has to lose.
func (s *scanner) literal() (quoted []byte, plain bool) {
	start, data := s.at, s.data
	s.need('"')
	plain = true
	for i := s.at; i < len(data); i++ {
		switch c := data[i]; {
		case traits[c]&special == 0:
		case c == '"':
			s.at = i + 1
			return data[start:s.at], plain
		case c == '\\':
			i++
			plain = false
		default:
			plain = false
		}
	}
	s.fail()
	return nil, false
}

// unquoted may return a part of the data.
func (s *scanner) unquoted() []byte {
	quoted, plain := s.literal()
	if plain {
		return quoted[1 : len(quoted)-1]
	}
	if onlyQuotesEscaped(quoted) {
		return bytes.ReplaceAll(quoted[1:len(quoted)-1], []byte(`\"`), []byte(`"`))
	}
	var text string
	if json.Unmarshal(quoted, &text) != nil {
		s.fail()
	}
	return []byte(text)
}

// onlyQuotesEscaped holds for the keys of a field set's list items.
func onlyQuotesEscaped(quoted []byte) bool {
	for i, c := range quoted {
		if traits[c]&special != 0 && c != '"' && (c != '\\' || quoted[i+1] != '"') {
			return false
		}
	}
	return len(quoted) > 0
}

func (s *scanner) text() string { return string(s.unquoted()) }

func (s *scanner) key() []byte {
	key := s.unquoted()
	s.need(':')
	return key
}

func (s *scanner) boolean() bool {
	if s.word("true") {
		return true
	}
	if !s.word("false") {
		s.fail()
	}
	return false
}

func (s *scanner) integer() int64 {
	n, whole := wholeNumber(s.digits())
	if !whole {
		s.fail()
	}
	return n
}

func (s *scanner) digits() []byte {
	start := s.at
	for c := s.peek(); c >= '0' && c <= '9' || c == '-' || c == '+' || c == '.' || c == 'e'; c = s.peek() {
		s.at++
	}
	return s.data[start:s.at]
}

// wholeNumber takes an integer only as Go writes it.
func wholeNumber(digits []byte) (int64, bool) {
	var buffer [20]byte
	n, err := strconv.ParseInt(string(digits), 10, 64)
	return n, err == nil && string(strconv.AppendInt(buffer[:0], n, 10)) == string(digits)
}

func (s *scanner) number() any {
	digits := s.digits()
	if n, whole := wholeNumber(digits); whole {
		return n
	}
	var n any
	if kjson.UnmarshalCaseSensitivePreserveInts(digits, &n) != nil {
		s.fail()
	}
	return n
}

// value reads anything into maps and slices.
func (s *scanner) value() any {
	switch s.peek() {
	case '"':
		text := s.unquoted()
		if known := shared(text); known != nil {
			return known.value
		}
		return string(text)
	case '{':
		return readMap(s, (*scanner).value)
	case '[':
		return readList(s, (*scanner).value)
	case 't', 'f':
		return s.boolean()
	}
	if s.word("null") {
		return nil
	}
	return s.number()
}

func readMap[T any](s *scanner, read func(*scanner) T) map[string]T {
	members, count := map[string]T{}, 0
	for more := s.open('{', '}'); more; more = s.next('}') {
		key := common(s.key())
		members[key] = read(s)
		count++
	}
	if len(members) != count {
		s.fail()
	}
	return members
}

func readList[T any](s *scanner, read func(*scanner) T) []T {
	var buffer [4]T
	items := buffer[:0]
	for more := s.open('[', ']'); more; more = s.next(']') {
		items = append(items, read(s))
	}
	return exactly(items)
}

// skip returns a value, whose end it finds by the brackets. It checks nothing else.
func (s *scanner) skip() []byte {
	start := s.at
	for open := 0; s.at < len(s.data); {
		switch s.data[s.at] {
		case '"':
			s.literal()
			continue
		case '{', '[':
			open++
		case '}', ']':
			if open--; open < 0 {
				return s.data[start:s.at]
			}
		case ',':
			if open == 0 {
				return s.data[start:s.at]
			}
		}
		s.at++
	}
	return s.data[start:]
}
