package accounts

import (
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Settings configures the system. Start from DefaultSettings.
type Settings struct {
	// LimitNamespace and LimitConfigMap name the ConfigMap whose key "limit" is
	// the most accounts that the organization may have. Without it none is created.
	// The default is ctrlsim-system/account-limit.
	LimitNamespace string `json:"limitNamespace"`
	LimitConfigMap string `json:"limitConfigMap"`
	// FedRAMP makes a blocked Account wait for ever.
	FedRAMP bool `json:"fedRAMP"`
	// CloseOnDelete closes an AWS account that the controller created when its
	// Account is deleted. By default the AWS account stays, and an Event names it.
	CloseOnDelete bool `json:"closeOnDelete"`

	// CreationGap is the least time between two Accounts of one pool. The default is 30s.
	CreationGap metav1.Duration `json:"creationGap"`
	// CreationMargin is added to the stored gap, for the time that creating an
	// Account object takes. The default is 1s.
	CreationMargin metav1.Duration `json:"creationMargin"`
	// PollInterval is the age at which the organization is counted afresh, and
	// searched for closed accounts. The default is 5m.
	PollInterval metav1.Duration `json:"pollInterval"`
	// LimitRetry is how often a blocked Account tries again. The default is 5m.
	LimitRetry metav1.Duration `json:"limitRetry"`
	// LimitTimeout is the age at which an Account that has not started fails. The default is 25m.
	LimitTimeout metav1.Duration `json:"limitTimeout"`
	// CreationTimeout is how long an Account may be Creating. The default is 25m.
	CreationTimeout metav1.Duration `json:"creationTimeout"`
	// StatusInterval is how often AWS is asked about a creation. The default is 15s.
	StatusInterval metav1.Duration `json:"statusInterval"`
	// SettleTime is how long a request that got no answer is given to show up at
	// AWS before another is sent. The default is 1m.
	SettleTime metav1.Duration `json:"settleTime"`
	// RequestTimeout bounds each call to AWS, with its retries. The default is 30s.
	RequestTimeout metav1.Duration `json:"requestTimeout"`
	// FailedRetention is how long a Failed Account is kept. The default is 1h.
	FailedRetention metav1.Duration `json:"failedRetention"`
}

// DefaultSettings returns the settings for production.
func DefaultSettings() Settings {
	return Settings{
		LimitNamespace:  "ctrlsim-system",
		LimitConfigMap:  "account-limit",
		CreationGap:     metav1.Duration{Duration: 30 * time.Second},
		CreationMargin:  metav1.Duration{Duration: time.Second},
		PollInterval:    metav1.Duration{Duration: 5 * time.Minute},
		LimitRetry:      metav1.Duration{Duration: 5 * time.Minute},
		LimitTimeout:    metav1.Duration{Duration: 25 * time.Minute},
		CreationTimeout: metav1.Duration{Duration: 25 * time.Minute},
		StatusInterval:  metav1.Duration{Duration: 15 * time.Second},
		SettleTime:      metav1.Duration{Duration: time.Minute},
		RequestTimeout:  metav1.Duration{Duration: 30 * time.Second},
		FailedRetention: metav1.Duration{Duration: time.Hour},
	}
}

// Validate names every setting that cannot work.
func (s Settings) Validate() error {
	var errs []error
	if s.LimitNamespace == "" || s.LimitConfigMap == "" {
		errs = append(errs, errors.New("limitNamespace and limitConfigMap must name a ConfigMap"))
	}
	for _, d := range []struct {
		name      string
		value     metav1.Duration
		mayBeZero bool
	}{
		{"creationGap", s.CreationGap, true},
		{"creationMargin", s.CreationMargin, true},
		{"pollInterval", s.PollInterval, false},
		{"limitRetry", s.LimitRetry, false},
		{"limitTimeout", s.LimitTimeout, false},
		{"creationTimeout", s.CreationTimeout, false},
		{"statusInterval", s.StatusInterval, false},
		{"requestTimeout", s.RequestTimeout, false},
		{"failedRetention", s.FailedRetention, true},
	} {
		switch {
		case d.value.Duration < 0:
			errs = append(errs, fmt.Errorf("%s must not be negative, but is %s", d.name, d.value.Duration))
		case d.value.Duration == 0 && !d.mayBeZero:
			errs = append(errs, fmt.Errorf("%s must be above zero", d.name))
		}
	}
	if s.SettleTime.Duration < s.RequestTimeout.Duration {
		errs = append(errs, fmt.Errorf("settleTime (%s) must be at least requestTimeout (%s), or a request could be sent twice",
			s.SettleTime.Duration, s.RequestTimeout.Duration))
	}
	return errors.Join(errs...)
}
