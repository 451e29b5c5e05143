package accounts

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/organizations/types"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

const limitKey = "limit"

// census is an upper bound on the organization's accounts. Only the Account
// worker touches it, and a restart takes a new one.
type census struct {
	expires time.Time
	// total counts the accounts and the creations in progress at the poll.
	total int
	// begun has the AWS names of creations that total may not include.
	begun sets.Set[string]
	// refusal is set if AWS itself has refused an account since the poll.
	refusal obstacle
}

// obstacle is what stands in an Account's way, as a condition's reason and
// message. The zero value is nothing.
type obstacle struct{ reason, message string }

func limited(format string, args ...any) obstacle {
	return obstacle{reasonBlocked, fmt.Sprintf(format, args...)}
}

func refusal(to string, err error) obstacle {
	return obstacle{reasonRefused, "AWS refuses to " + to + ": " + summary(err)}
}

// obstacle says why the account of this AWS name may not be asked for now.
func (r *accountReconciler) obstacle(ctx context.Context, name string) (obstacle, error) {
	// The limit is read past the cache, so that lowering it takes effect at once.
	key := client.ObjectKey{Namespace: r.settings.LimitNamespace, Name: r.settings.LimitConfigMap}
	var source corev1.ConfigMap
	if err := r.live.Get(ctx, key, &source); apierrors.IsNotFound(err) {
		return limited("the account limit is unknown: ConfigMap %s does not exist", key), nil
	} else if err != nil {
		return obstacle{}, fmt.Errorf("reading the account limit: %w", err)
	}
	limit, err := strconv.Atoi(strings.TrimSpace(source.Data[limitKey]))
	if err != nil || limit < 0 {
		return limited("the account limit is unknown: key %q of ConfigMap %s must be a whole number, but is %.20q",
			limitKey, key, source.Data[limitKey]), nil
	}

	if !r.clock.Now().Before(r.census.expires) {
		if err := r.poll(ctx); err != nil {
			return obstacle{}, fmt.Errorf("counting the organization's accounts: %w", err)
		}
	}
	others := r.census.total + r.census.begun.Len()
	if r.census.begun.Has(name) {
		others--
	}
	if others >= limit {
		return limited("the account limit of %d, set in ConfigMap %s, is reached", limit, key), nil
	}
	return r.census.refusal, nil
}

// poll reads in the order in which a creation moves: intended, in progress,
// done. One that moves on meanwhile may be counted twice, but is never missed.
func (r *accountReconciler) poll(ctx context.Context) error {
	next := census{expires: r.clock.Now().Add(r.settings.PollInterval.Duration), begun: sets.New[string]()}
	var objects v1alpha1.AccountList
	if err := r.live.List(ctx, &objects); err != nil {
		return err
	}
	for _, a := range objects.Items {
		if c := a.Status.Creation; c != nil && !c.Settled {
			next.begun.Insert(c.Name)
		}
	}
	inProgress, err := r.listRequests(ctx, types.CreateAccountStateInProgress)
	if err != nil {
		return err
	}
	for _, request := range inProgress {
		next.begun.Delete(aws.ToString(request.AccountName))
	}
	accounts, err := r.listAccounts(ctx)
	if err != nil {
		return err
	}
	for _, account := range accounts {
		next.begun.Delete(aws.ToString(account.Name))
	}
	next.total = len(inProgress) + len(accounts)
	r.census = next
	return nil
}
