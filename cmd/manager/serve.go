package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	manifests "github.com/ctrlsim/ctrlsim/controller/config"
	"github.com/ctrlsim/ctrlsim/controller/options"
)

// serve runs the systems until ctx ends, or the Lease is lost.
func serve(ctx context.Context, c config) error {
	cluster, err := ctrl.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster: %w", err)
	}
	mgr, err := ctrl.NewManager(cluster, c.managerOptions())
	if err != nil {
		return err
	}
	for _, s := range c.enabled() {
		if err := s.setup(ctx, mgr); err != nil {
			return fmt.Errorf("setting up %s: %w", s.name, err)
		}
	}
	if !c.LeaderElection.Enabled {
		if err := metrics.Registry.Register(unelected()); err != nil {
			return err
		}
	}
	synced := func(r *http.Request) error {
		if !mgr.GetCache().WaitForCacheSync(r.Context()) {
			return errors.New("the cache has not synced")
		}
		return nil
	}
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("cache", synced)); err != nil {
		return err
	}
	ctrl.Log.Info("Starting the manager", "systems", c.Systems)
	return mgr.Start(ctx)
}

func (c config) managerOptions() ctrl.Options {
	var scopes []options.Scope
	for _, s := range c.enabled() {
		scopes = append(scopes, s.scopes...)
	}
	o := ctrl.Options{
		Scheme:                 manifests.Scheme(),
		Cache:                  options.Cache(scopes),
		Metrics:                metricsserver.Options{BindAddress: c.MetricsAddress},
		HealthProbeBindAddress: c.ProbeAddress,
	}
	c.LeaderElection.Apply(&o)
	return o
}

// unelected stands in for the leader's metric in the alerts, since
// controller-runtime has that one only while there is an election.
func unelected() prometheus.Collector {
	return prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "ctrlsim_leader_election_disabled",
		Help: "1 if this replica reconciles without holding the Lease; absent otherwise.",
	}, func() float64 { return 1 })
}
