package duration

import (
	"strings"
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "90s": 90 * time.Second, "1.5h": 90 * time.Minute, "1h 30m": 90 * time.Minute,
		"2d": 48 * time.Hour, "0.5d1ms": 12*time.Hour + time.Millisecond, "-1d 1h": -25 * time.Hour,
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"60": "bare number", "1.5": "bare number", "": "not a duration", "1h 30": "not a duration", "1,5h": "not a duration",
		"1w": "not a duration", "inf": "not a duration", "110000d": "too long", "100000d 100000d": "too long",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
