package actors

import (
	authenticationv1 "k8s.io/api/authentication/v1"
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

// startTokens gives each Secret that asks for it a token of its ServiceAccount,
// which is good for as long as both exist.
func startTokens(a *actor) {
	waiting := index[name, name]{}
	q := newQueue(a, func(n name) error {
		secret := fetch[corev1.Secret](a.informers, secretKind, n)
		if secret == nil || secret.Type != corev1.SecretTypeServiceAccountToken || secret.DeletionTimestamp != nil || len(secret.Data[corev1.ServiceAccountTokenKey]) > 0 {
			return nil
		}
		owner := name{n.namespace, secret.Annotations[corev1.ServiceAccountNameKey]}
		account := a.get(idOf(accountKind, owner))
		if account == nil {
			waiting.add(owner, n)
			return nil
		}
		issued, err := a.send("create", accountKind, owner, "token", &authenticationv1.TokenRequest{
			TypeMeta: metav1.TypeMeta{APIVersion: authenticationv1.SchemeGroupVersion.String(), Kind: "TokenRequest"},
			Spec: authenticationv1.TokenRequestSpec{
				ExpirationSeconds: new(int64(1 << 32)),
				BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: secretKind.Kind, Name: secret.Name, UID: secret.UID},
			},
		})
		if err != nil {
			return err
		}
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[corev1.ServiceAccountTokenKey] = []byte(decode[authenticationv1.TokenRequest](issued).Status.Token)
		secret.Data[corev1.ServiceAccountNamespaceKey] = []byte(n.namespace)
		secret.Annotations[corev1.ServiceAccountUIDKey] = string(account.GetUID())
		return a.update(secretKind, secret, "")
	})
	a.on(secretKind, func(change apiserver.Change) {
		if change.New["type"] == string(corev1.SecretTypeServiceAccountToken) {
			q.add(nameOf(changed(change)))
		}
	})
	a.on(accountKind, func(change apiserver.Change) {
		if len(waiting) > 0 {
			q.add(waiting.take(nameOf(changed(change)))...)
		}
	})
}
