// Package duration owns how people write durations, in files and in flags.
package duration

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"
)

const part = `(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|μs|ms|s|m|h|d)`

// Pattern is a regular expression, without anchors, for a duration that has a unit and no sign.
const Pattern = `(` + part + ` *)+`

var (
	parts = regexp.MustCompile(part)
	whole = regexp.MustCompile(`^[-+]?` + Pattern + `$`)
)

// Is reports whether text is written as a duration with a unit.
func Is(text string) bool { return whole.MatchString(text) }

// Parse reads Go's durations, and also days of 24 hours and spaces between the
// parts: "90s", "1.5h", "1h 30m", "2d". The only bare number is 0.
func Parse(text string) (time.Duration, error) {
	if d, err := time.ParseDuration(text); err == nil {
		return d, nil
	}
	if !Is(text) {
		if f, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(f, 0) && !math.IsNaN(f) {
			return 0, fmt.Errorf("%s is a bare number, and a duration needs a unit, such as %[1]ss or %[1]sm", text)
		}
		return 0, fmt.Errorf("%q is not a duration: write one like 90s, 1.5h, 1h 30m or 2d", text)
	}
	var total time.Duration
	for _, m := range parts.FindAllStringSubmatch(text, -1) {
		unit, times := m[2], time.Duration(1)
		if unit == "d" {
			unit, times = "h", 24
		}
		d, err := time.ParseDuration(m[1] + unit)
		if err != nil || d > (math.MaxInt64-total)/times {
			return 0, fmt.Errorf("%s is too long for a duration", text)
		}
		total += d * times
	}
	if text[0] == '-' {
		total = -total
	}
	return total, nil
}
