package options

import (
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/leaderelection"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// leaseName is the one Lease that the manager's role lets it renew.
const leaseName = "ctrlsim-manager"

// LeaderElection says how replicas choose the one that reconciles. Start from DefaultLeaderElection.
type LeaderElection struct {
	Enabled bool `json:"enabled"`
	// Namespace holds the Lease. Empty means the pod's own.
	Namespace     string          `json:"namespace"`
	LeaseDuration metav1.Duration `json:"leaseDuration"`
	RenewDeadline metav1.Duration `json:"renewDeadline"`
	RetryPeriod   metav1.Duration `json:"retryPeriod"`
}

// DefaultLeaderElection returns the settings for production.
func DefaultLeaderElection() LeaderElection {
	return LeaderElection{
		Enabled:       true,
		Namespace:     "ctrlsim-system",
		LeaseDuration: metav1.Duration{Duration: 15 * time.Second},
		RenewDeadline: metav1.Duration{Duration: 10 * time.Second},
		RetryPeriod:   metav1.Duration{Duration: 2 * time.Second},
	}
}

// Validate names every setting with which an election cannot work.
func (e LeaderElection) Validate() error {
	if !e.Enabled {
		return nil
	}
	var errs []error
	if e.Namespace != "" && validation.IsDNS1123Label(e.Namespace) != nil {
		errs = append(errs, fmt.Errorf("namespace is %q, which is no namespace's name", e.Namespace))
	}
	if e.RetryPeriod.Duration <= 0 {
		errs = append(errs, errors.New("retryPeriod must be above zero"))
	}
	if e.RenewDeadline.Duration <= time.Duration(leaderelection.JitterFactor*float64(e.RetryPeriod.Duration)) {
		errs = append(errs, fmt.Errorf("renewDeadline must exceed %v times retryPeriod", leaderelection.JitterFactor))
	}
	if e.LeaseDuration.Truncate(time.Second) <= e.RenewDeadline.Duration {
		errs = append(errs, errors.New("leaseDuration must exceed renewDeadline, in the whole seconds that a Lease stores"))
	}
	return errors.Join(errs...)
}

// Apply sets a manager's options. The process must end as soon as that manager
// has stopped, since it gives up the Lease.
func (e LeaderElection) Apply(o *manager.Options) {
	o.LeaderElection, o.LeaderElectionID, o.LeaderElectionNamespace = e.Enabled, leaseName, e.Namespace
	o.LeaseDuration, o.RenewDeadline, o.RetryPeriod = &e.LeaseDuration.Duration, &e.RenewDeadline.Duration, &e.RetryPeriod.Duration
	o.LeaderElectionReleaseOnCancel = true
}
