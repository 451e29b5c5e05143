package expr

import (
	"fmt"
	"math"
	"regexp"
	"time"
)

var leadingDays = regexp.MustCompile(`^([-+]?)([0-9]+(?:\.[0-9]+)?)d((?:[0-9].*)?)$`)

// ParseDuration reads a duration as Go writes it, with days allowed in front:
// "90s", "2d", "1d12h". A day is 24 hours.
func ParseDuration(text string) (time.Duration, error) {
	bad := func() (time.Duration, error) {
		return 0, fmt.Errorf("%q is not a duration such as 90s, 1h30m or 2d", text)
	}
	parts := leadingDays.FindStringSubmatch(text)
	if parts == nil {
		d, err := time.ParseDuration(text)
		if err != nil {
			return bad()
		}
		return d, nil
	}
	anHourADay, err := time.ParseDuration(parts[2] + "h")
	if err != nil {
		return bad()
	}
	rest, err := time.ParseDuration("0s" + parts[3])
	if err != nil || anHourADay > (math.MaxInt64-rest)/24 {
		return bad()
	}
	d := 24*anHourADay + rest
	if parts[1] == "-" {
		d = -d
	}
	return d, nil
}
