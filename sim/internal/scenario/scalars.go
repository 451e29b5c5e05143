package scenario

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/duration"
	"github.com/ctrlsim/ctrlsim/internal/yamldoc"
)

var leadingZero = regexp.MustCompile(`^[-+]?0[0-9_]+$`)

func tooLong(text string) error {
	return fmt.Errorf("%s is above the limit of %d years", text, maxDuration/(365*day))
}

// parseSpan reads a duration that is a time in the run, or a stretch of it.
func parseSpan(text string) (time.Duration, error) {
	d, err := duration.Parse(text)
	switch {
	case d < 0:
		return 0, fmt.Errorf("%s is negative", text)
	case d > maxDuration:
		return 0, tooLong(text)
	}
	return d, err
}

func parseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04:05Z07:00", time.DateOnly} {
		t, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		if t.UTC().Year() < firstYear || t.UTC().Year() > lastYear {
			return t, fmt.Errorf("the year must be from %d to %d", firstYear, lastYear)
		}
		return t.UTC(), nil
	}
	return time.Time{}, fmt.Errorf("%q is not a time: write one like 2026-01-01T00:00:00Z", text)
}

func parseBool(n *Node) (bool, error) {
	v, ok := yamldoc.Resolve(n.Text).(bool)
	if !ok || n.Kind != yamldoc.Plain && !n.Computed {
		return false, mismatch("true or false", n)
	}
	return v, nil
}

func parseNumber(n *Node) (float64, error) {
	if n.Kind == yamldoc.Plain {
		if leadingZero.MatchString(n.Text) {
			return 0, fmt.Errorf("%s is octal to some YAML readers and decimal to others: drop the leading zero, or put it in quotes if it is text", n.Text)
		}
		switch v := yamldoc.Resolve(n.Text).(type) {
		case int64:
			return float64(v), nil
		case float64:
			if !math.IsNaN(v) && !math.IsInf(v, 0) {
				return v, nil
			}
		}
	}
	return 0, mismatch("a number", n)
}

func parseInteger(n *Node) (int64, error) {
	f, err := parseNumber(n)
	if err != nil {
		return 0, err
	}
	if exact, ok := yamldoc.Resolve(n.Text).(int64); ok {
		return exact, nil
	}
	if f != math.Trunc(f) || math.Abs(f) >= math.MaxInt64 {
		return 0, mismatch("a whole number", n)
	}
	return int64(f), nil
}

func mismatch(expected string, n *Node) error {
	text := fmt.Sprintf("expected %s, found %s", expected, n.Describe())
	if _, isText := yamldoc.Resolve(n.Text).(string); n.Kind == yamldoc.Text && !isText && !n.Computed && !strings.Contains(expected, "map") {
		text += " (quotes make it text)"
	}
	return errors.New(text)
}
