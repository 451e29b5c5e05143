package golden

import (
	"cmp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Step is a line of a case's input that begins with a time: "1m30s restart web down=10s".
type Step struct {
	At   time.Duration
	Verb string
	// Text is all that follows the verb.
	Text string

	t testing.TB
}

// Steps splits a case's input into its steps, and the lines that are none.
func Steps(t testing.TB, input string) (steps []Step, others string) {
	for line := range strings.Lines(input) {
		first, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		if at, err := time.ParseDuration(first); err == nil {
			verb, text, _ := strings.Cut(strings.TrimSpace(rest), " ")
			steps = append(steps, Step{at, verb, text, t})
		} else {
			others += line
		}
	}
	return steps, others
}

// Word returns the i-th word after the verb, from 0, unless that is missing or an option.
func (s Step) Word(i int) string {
	if words := strings.Fields(s.Text); i < len(words) && !strings.Contains(words[i], "=") {
		return words[i]
	}
	return ""
}

// Option returns the value of a word "name=value", or "".
func (s Step) Option(name string) string {
	for word := range strings.FieldsSeq(s.Text) {
		if value, ok := strings.CutPrefix(word, name+"="); ok {
			return value
		}
	}
	return ""
}

// Has reports whether a word follows the verb.
func (s Step) Has(word string) bool { return strings.Contains(" "+s.Text+" ", " "+word+" ") }

// Duration reads an option, which is zero if it is not given.
func (s Step) Duration(name string) time.Duration {
	d, err := time.ParseDuration(cmp.Or(s.Option(name), "0s"))
	if err != nil {
		s.t.Error(err)
	}
	return d
}

// Int reads an option, which is zero if it is not given.
func (s Step) Int(name string) int {
	n, err := strconv.Atoi(cmp.Or(s.Option(name), "0"))
	if err != nil {
		s.t.Error(err)
	}
	return n
}
