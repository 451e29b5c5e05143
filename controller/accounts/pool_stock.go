package accounts

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// stock is a pool's Accounts at one moment.
type stock struct {
	now          time.Time
	size         int
	nextCreation time.Time
	// hasLast says that the pool's last creation, and so every earlier one, is accounted for.
	hasLast bool
	// by has the Accounts of each standing, oldest first.
	by map[Standing][]*v1alpha1.Account
}

func (r *poolReconciler) takeStock(ctx context.Context, from client.Reader, pool *v1alpha1.AccountPool) (*stock, error) {
	accounts, err := oldestFirst(ctx, from, client.InNamespace(pool.Namespace), client.MatchingLabels{v1alpha1.AccountPoolLabel: pool.Name})
	if err != nil {
		return nil, err
	}
	s := &stock{
		now: r.clock.Now(), size: int(pool.Spec.Size),
		nextCreation: r.Rules.NextCreation(pool, accounts),
		by:           map[Standing][]*v1alpha1.Account{},
	}
	for _, a := range accounts {
		standing := r.Rules.Standing(a, s.now)
		s.by[standing] = append(s.by[standing], a)
		s.hasLast = s.hasLast || a.Name == pool.Status.LastAccount
	}
	return s, nil
}

func (s *stock) shortfall() int { return max(s.size-len(s.by[Available])-len(s.by[Progressing]), 0) }

// vacancies is the part of the shortfall for which no Account waits.
func (s *stock) vacancies() int { return max(s.shortfall()-len(s.by[Waiting]), 0) }

func (s *stock) due() bool { return s.vacancies() > 0 && !s.now.Before(s.nextCreation) }

// surplus returns the waiting Accounts beyond the shortfall, as after the pool
// has shrunk. Those that somebody made by hand are not the pool's to delete.
func (s *stock) surplus() []*v1alpha1.Account {
	waiting := s.by[Waiting]
	return slices.DeleteFunc(slices.Clone(waiting[min(s.shortfall(), len(waiting)):]), func(a *v1alpha1.Account) bool {
		return len(a.OwnerReferences) == 0
	})
}

// oldestFirst returns Accounts that may share memory with the cache: copy one to change it.
func oldestFirst(ctx context.Context, from client.Reader, opts ...client.ListOption) ([]*v1alpha1.Account, error) {
	var list v1alpha1.AccountList
	if err := from.List(ctx, &list, append(opts, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, err
	}
	accounts := make([]*v1alpha1.Account, len(list.Items))
	for i := range list.Items {
		accounts[i] = &list.Items[i]
	}
	slices.SortFunc(accounts, func(a, b *v1alpha1.Account) int { return byAge(&a.ObjectMeta, &b.ObjectMeta) })
	return accounts, nil
}

func byAge(a, b *metav1.ObjectMeta) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}
