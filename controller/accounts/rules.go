package accounts

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// Rules are the system's decisions, apart from all reading and writing.
type Rules interface {
	// Standing says what an Account is worth to its pool.
	Standing(account *v1alpha1.Account, now time.Time) Standing
	// MayProvision says whether an Account may ask AWS for its account, given
	// whether the limit leaves room for it.
	MayProvision(room bool) bool
	// NextCreation is the earliest moment for a pool's next Account. It must not change the accounts.
	NextCreation(pool *v1alpha1.AccountPool, accounts []*v1alpha1.Account) time.Time
}

// Standing is what an Account is worth to its pool.
type Standing int

const (
	// Absent holds no place: it is claimed, failed, paused, being deleted or a customer's.
	Absent Standing = iota
	// Overdue holds no place either: it is too old to start provisioning.
	Overdue
	// Waiting holds a place, but does not satisfy the pool.
	Waiting
	// Progressing is being created at AWS.
	Progressing
	// Available can be claimed.
	Available
)

// stampPrecision is what a creationTimestamp may have lost.
const stampPrecision = time.Second

type rules struct{ settings Settings }

func (r rules) Standing(a *v1alpha1.Account, now time.Time) Standing {
	if paused(a) || !a.DeletionTimestamp.IsZero() || a.Spec.Claim != nil || a.Spec.CustomerOwned {
		return Absent
	}
	switch a.Status.State {
	case v1alpha1.AccountReady:
		return Available
	case v1alpha1.AccountCreating:
		return Progressing
	case v1alpha1.AccountFailed:
		return Absent
	}
	if deadline, ok := r.settings.startDeadline(a); ok && !now.Before(deadline.Add(stampPrecision)) {
		return Overdue
	}
	return Waiting
}

func (rules) MayProvision(room bool) bool { return room }

// NextCreation also looks at the Accounts, for a creation that took longer than the margin.
func (r rules) NextCreation(pool *v1alpha1.AccountPool, accounts []*v1alpha1.Account) time.Time {
	var next time.Time
	if stored := pool.Status.NextCreationTime; stored != nil {
		next = stored.Time
	}
	for _, a := range accounts {
		after := a.CreationTimestamp.Add(stampPrecision + r.settings.CreationGap.Duration)
		if after.After(next) && metav1.IsControlledBy(a, pool) {
			next = after
		}
	}
	return next
}

// startDeadline is the moment from which a stateless Account may not start to
// provision, if there is one. It fails stampPrecision later, when it is
// certain to have had its full time.
func (s Settings) startDeadline(a *v1alpha1.Account) (time.Time, bool) {
	return a.CreationTimestamp.Add(s.LimitTimeout.Duration), !s.FedRAMP && !exists(a)
}

// exists reports whether there is nothing to create, and so no limit to check.
func exists(a *v1alpha1.Account) bool {
	return a.Spec.CustomerOwned || a.Spec.AccountID != "" || a.Status.AccountID != ""
}

func paused(a *v1alpha1.Account) bool {
	return a.Annotations[v1alpha1.AccountPausedAnnotation] == "true"
}
