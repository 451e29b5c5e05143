package actors

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/builtin"
)

// startAccounts keeps a default ServiceAccount in every namespace.
func startAccounts(a *actor) {
	startTokens(a)
	q := newQueue(a, func(account name) error {
		ns := a.get(idOf(namespaceKind, name{name: account.namespace}))
		if ns == nil || ns.GetDeletionTimestamp() != nil || a.get(idOf(accountKind, account)) != nil {
			return nil
		}
		return a.create(accountKind, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: account.namespace, Name: account.name}})
	})
	a.on(namespaceKind, func(change apiserver.Change) {
		if change.Old == nil {
			q.add(name{changed(change).GetName(), builtin.DefaultAccount})
		}
	})
	a.on(accountKind, func(change apiserver.Change) {
		if account := nameOf(changed(change)); change.New == nil && account.name == builtin.DefaultAccount {
			q.add(account)
		}
	})
}
