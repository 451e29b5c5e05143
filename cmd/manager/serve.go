package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	manifests "github.com/ctrlsim/ctrlsim/controller/config"
)

// leaseName is the one Lease that the manager's role lets it renew.
const leaseName = "ctrlsim-manager"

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
	options := ctrl.Options{
		Scheme:                  manifests.Scheme(),
		Metrics:                 metricsserver.Options{BindAddress: c.MetricsAddress},
		HealthProbeBindAddress:  c.ProbeAddress,
		LeaderElection:          c.LeaderElection.Enabled,
		LeaderElectionID:        leaseName,
		LeaderElectionNamespace: c.LeaderElection.Namespace,
		LeaseDuration:           &c.LeaderElection.LeaseDuration.Duration,
		RenewDeadline:           &c.LeaderElection.RenewDeadline.Duration,
		RetryPeriod:             &c.LeaderElection.RetryPeriod.Duration,
		// Safe, because the process ends as soon as the manager has stopped.
		LeaderElectionReleaseOnCancel: true,
	}
	namespaces := map[string]cache.Config{}
	for _, s := range c.enabled() {
		for _, namespace := range s.namespaces {
			namespaces[namespace] = cache.Config{}
		}
	}
	if len(namespaces) > 0 {
		// A cluster may hold a great many of these, and the systems need a few.
		options.Cache.ByObject = map[client.Object]cache.ByObject{
			&corev1.ConfigMap{}:  {Namespaces: namespaces},
			&corev1.Service{}:    {Namespaces: namespaces},
			&appsv1.Deployment{}: {Namespaces: namespaces},
		}
	}
	return options
}
