package input

import (
	"errors"
	"io"
	"testing"
)

func TestUnknown(t *testing.T) {
	known := []string{"timeline", "invariants", "at", "dns"}
	for name, want := range map[string]string{
		"invarients": `unknown key "invarients" (did you mean "invariants"?)`,
		"TIMELINE":   `unknown key "TIMELINE" (did you mean "timeline"?)`,
		"dsn":        `unknown key "dsn" (did you mean "dns"?)`,
		"zebra":      `unknown key "zebra" (known: at, dns, invariants, timeline)`,
	} {
		if got := Unknown("key", name, known); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestErrorKeepsPlaceAndCause(t *testing.T) {
	err := Pos{File: "a.yaml", Line: 3}.Errorf("reading: %w", io.EOF)
	if got, want := err.Error(), "a.yaml:3: reading: EOF"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if !errors.Is(err, ErrBad) || !errors.Is(err, io.EOF) {
		t.Errorf("%v does not match both ErrBad and its cause", err)
	}
}
