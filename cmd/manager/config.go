package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/controller/accounts"
	"github.com/ctrlsim/ctrlsim/controller/autoscaler"
	"github.com/ctrlsim/ctrlsim/controller/health"
	"github.com/ctrlsim/ctrlsim/controller/reservations"
	"github.com/ctrlsim/ctrlsim/controller/validation"
)

// config is the configuration file. A flag wins over it.
type config struct {
	Systems        []string       `json:"systems"`
	MetricsAddress string         `json:"metricsAddress"`
	ProbeAddress   string         `json:"probeAddress"`
	LogLevel       slog.Level     `json:"logLevel"`
	LeaderElection leaderElection `json:"leaderElection"`
	AWS            awsConfig      `json:"aws"`
	Azure          azureConfig    `json:"azure"`

	Accounts     accounts.Settings     `json:"accounts"`
	Reservations reservations.Settings `json:"reservations"`
	Validation   validation.Settings   `json:"validation"`
	Health       health.Settings       `json:"health"`
	Autoscaler   autoscaler.Settings   `json:"autoscaler"`
}

type leaderElection struct {
	Enabled       bool            `json:"enabled"`
	Namespace     string          `json:"namespace"`
	LeaseDuration metav1.Duration `json:"leaseDuration"`
	RenewDeadline metav1.Duration `json:"renewDeadline"`
	RetryPeriod   metav1.Duration `json:"retryPeriod"`
}

type awsConfig struct {
	// Region may be empty, for the environment's or else us-east-1.
	Region            string `json:"region"`
	Endpoint          string `json:"endpoint"`
	StaticCredentials bool   `json:"staticCredentials"`
}

type azureConfig struct {
	StaticCredentials bool `json:"staticCredentials"`
}

func defaultConfig() config {
	return config{
		Systems:        systemNames(),
		MetricsAddress: ":8080",
		ProbeAddress:   ":8081",
		LeaderElection: leaderElection{
			Enabled:       true,
			Namespace:     "ctrlsim-system",
			LeaseDuration: metav1.Duration{Duration: 15 * time.Second},
			RenewDeadline: metav1.Duration{Duration: 10 * time.Second},
			RetryPeriod:   metav1.Duration{Duration: 2 * time.Second},
		},
		Accounts:     accounts.DefaultSettings(),
		Reservations: reservations.DefaultSettings(),
		Validation:   validation.DefaultSettings(),
		Health:       health.DefaultSettings(),
		Autoscaler:   autoscaler.DefaultSettings(),
	}
}

func (c config) validate() error {
	var errs []error
	if len(c.Systems) == 0 {
		errs = append(errs, errors.New("systems: none is switched on"))
	}
	for _, name := range c.Systems {
		if !slices.Contains(systemNames(), name) {
			errs = append(errs, fmt.Errorf("systems: %q is not one of %s", name, strings.Join(systemNames(), ", ")))
		}
	}
	for _, s := range c.enabled() {
		if err := s.validate(); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", s.name, err))
		}
	}
	if e := c.LeaderElection; e.RetryPeriod.Duration <= 0 || e.RenewDeadline.Duration <= e.RetryPeriod.Duration || e.LeaseDuration.Duration <= e.RenewDeadline.Duration {
		errs = append(errs, errors.New("leaderElection: leaseDuration must exceed renewDeadline, that retryPeriod, and that zero"))
	}
	if c.AWS.Endpoint != "" {
		if u, err := url.Parse(c.AWS.Endpoint); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
			errs = append(errs, fmt.Errorf("aws: endpoint %q is not an http or https URL", c.AWS.Endpoint))
		}
	}
	return errors.Join(errs...)
}
