package reservations

import (
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/controller/reservations/internal/capacity"
)

// Settings tunes the system. Start from DefaultSettings.
type Settings struct {
	// CheckOverload turns the overload check, and so eviction, on. Default true.
	CheckOverload bool `json:"checkOverload"`
	// CheckInterval is the least time between two checks of one host. Default 30s.
	CheckInterval metav1.Duration `json:"checkInterval"`
	// Grace is how long a host is overloaded before each round of evictions. Default 2m.
	Grace metav1.Duration `json:"grace"`
	// Policy is "fewest", the default, "covering" or "smallest-first".
	Policy string `json:"policy"`
	// PlacementRetry is how often a slot for which there is no room tries again. Default 1m.
	PlacementRetry metav1.Duration `json:"placementRetry"`
}

var policies = map[string]capacity.Policy{
	"fewest":         capacity.Fewest,
	"covering":       capacity.Covering,
	"smallest-first": capacity.SmallestFirst,
}

// DefaultSettings returns the defaults.
func DefaultSettings() Settings {
	return Settings{
		CheckOverload:  true,
		CheckInterval:  metav1.Duration{Duration: 30 * time.Second},
		Grace:          metav1.Duration{Duration: 2 * time.Minute},
		Policy:         "fewest",
		PlacementRetry: metav1.Duration{Duration: time.Minute},
	}
}

// Validate names every setting that cannot work.
func (s Settings) Validate() error {
	var errs []error
	if policies[s.Policy] == nil {
		errs = append(errs, fmt.Errorf("policy is %q, but must be fewest, covering or smallest-first", s.Policy))
	}
	if s.CheckInterval.Duration <= 0 {
		errs = append(errs, errors.New("checkInterval must be above zero"))
	}
	if s.Grace.Duration < 0 {
		errs = append(errs, errors.New("grace must not be negative"))
	}
	if s.PlacementRetry.Duration <= 0 {
		errs = append(errs, errors.New("placementRetry must be above zero"))
	}
	return errors.Join(errs...)
}
