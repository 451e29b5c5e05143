package validation

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Settings tunes the system. Start from DefaultSettings.
type Settings struct {
	// Endpoint is Azure Resource Manager's URL, and the audience of its tokens.
	// It may be plain HTTP only on loopback. Default https://management.azure.com.
	Endpoint string `json:"endpoint"`
	// RequiredProviders must be registered in each cluster's subscription.
	// Default Microsoft.Compute, Microsoft.Network and Microsoft.Storage.
	RequiredProviders []string `json:"requiredProviders"`
	// Cooldown is the earliest retry of a result that names none. Default 1m.
	Cooldown metav1.Duration `json:"cooldown"`
	// RetryMargin is how long after a cooldown's end the retry comes. Default 1s.
	RetryMargin metav1.Duration `json:"retryMargin"`
	// UnknownTolerance is how many Unknown results running keep a stored condition. Default 10.
	UnknownTolerance int32 `json:"unknownTolerance"`
	// Timeout bounds one call to Azure. Default 30s.
	Timeout metav1.Duration `json:"timeout"`
	// Workers is how many objects of each kind are validated at once. Default 8.
	Workers int `json:"workers"`
}

// DefaultSettings returns the defaults.
func DefaultSettings() Settings {
	return Settings{
		Endpoint:          "https://management.azure.com",
		RequiredProviders: []string{"Microsoft.Compute", "Microsoft.Network", "Microsoft.Storage"},
		Cooldown:          metav1.Duration{Duration: time.Minute},
		RetryMargin:       metav1.Duration{Duration: time.Second},
		UnknownTolerance:  10,
		Timeout:           metav1.Duration{Duration: 30 * time.Second},
		Workers:           8,
	}
}

// Validate names every setting that cannot work.
func (s Settings) Validate() error {
	var errs []error
	if !safeEndpoint(s.Endpoint) {
		errs = append(errs, fmt.Errorf("endpoint is %q, but must be an https URL, or an http one on loopback", s.Endpoint))
	}
	if min(s.Cooldown.Duration, s.RetryMargin.Duration, s.Timeout.Duration) <= 0 {
		errs = append(errs, errors.New("cooldown, retryMargin and timeout must be above zero"))
	}
	if s.UnknownTolerance < 0 {
		errs = append(errs, errors.New("unknownTolerance must not be negative"))
	}
	if s.Workers < 1 {
		errs = append(errs, errors.New("workers must be at least 1"))
	}
	return errors.Join(errs...)
}

// safeEndpoint reports whether a token may be sent there.
func safeEndpoint(endpoint string) bool {
	u, err := url.Parse(endpoint)
	if err != nil || u.Hostname() == "" {
		return false
	}
	loopback := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback()
	return u.Scheme == "https" || (u.Scheme == "http" && loopback)
}
