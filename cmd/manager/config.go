package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/controller/accounts"
	"github.com/ctrlsim/ctrlsim/controller/autoscaler"
	"github.com/ctrlsim/ctrlsim/controller/health"
	"github.com/ctrlsim/ctrlsim/controller/options"
	"github.com/ctrlsim/ctrlsim/controller/reservations"
	"github.com/ctrlsim/ctrlsim/controller/validation"
)

// config is the configuration file. A flag wins over it.
type config struct {
	Systems        []string               `json:"systems"`
	MetricsAddress string                 `json:"metricsAddress"`
	ProbeAddress   string                 `json:"probeAddress"`
	LogLevel       slog.Level             `json:"logLevel"`
	LeaderElection options.LeaderElection `json:"leaderElection"`
	AWS            awsConfig              `json:"aws"`
	Azure          azureConfig            `json:"azure"`

	Accounts     accounts.Settings     `json:"accounts"`
	Reservations reservations.Settings `json:"reservations"`
	Validation   validation.Settings   `json:"validation"`
	Health       health.Settings       `json:"health"`
	Autoscaler   autoscaler.Settings   `json:"autoscaler"`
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
		LeaderElection: options.DefaultLeaderElection(),
		Accounts:       accounts.DefaultSettings(),
		Reservations:   reservations.DefaultSettings(),
		Validation:     validation.DefaultSettings(),
		Health:         health.DefaultSettings(),
		Autoscaler:     autoscaler.DefaultSettings(),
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
	if err := c.LeaderElection.Validate(); err != nil {
		errs = append(errs, fmt.Errorf("leaderElection: %w", err))
	}
	errs = append(errs, checkAddress("metricsAddress", c.MetricsAddress), checkAddress("probeAddress", c.ProbeAddress))
	if slices.Contains(c.Systems, "accounts") {
		errs = append(errs, checkRegion(cmp.Or(c.AWS.Region, os.Getenv("AWS_REGION"))))
	}
	if c.AWS.Endpoint != "" {
		if u, err := url.Parse(c.AWS.Endpoint); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
			errs = append(errs, fmt.Errorf("aws: endpoint %q is not an http or https URL", c.AWS.Endpoint))
		}
	}
	return errors.Join(errs...)
}

// checkAddress takes "0" and "", which controller-runtime reads as off or as its default.
func checkAddress(setting, address string) error {
	if address == "0" || address == "" {
		return nil
	}
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	if err != nil {
		return fmt.Errorf("%s: %q is not host:port, :port or 0", setting, address)
	}
	return nil
}
