package actors

import (
	"bytes"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// tokenController fills each Secret that asks for a token of a ServiceAccount, and deletes it once there is no such account.
type tokenController struct {
	*actor
	// ofAccount holds the Secrets that name each account.
	ofAccount index[name, name]
	// dumped holds the Secrets that came with another cluster's token. They stand until their account is deleted.
	dumped set[name]
}

func startTokens(a *actor) {
	c := &tokenController{a, index[name, name]{}, set[name]{}}
	q := newQueue(a, c.sync)
	a.on(secretKind, func(change apiserver.Change) {
		secret := changed(change)
		if secret.Object["type"] != string(corev1.SecretTypeServiceAccountToken) {
			return
		}
		n, account := nameOf(secret), name{secret.GetNamespace(), secret.GetAnnotations()[corev1.ServiceAccountNameKey]}
		data, _ := change.New["data"].(map[string]any)
		if data[corev1.ServiceAccountTokenKey] == nil {
			delete(c.dumped, n)
		} else if change.Old == nil && secret.GetAnnotations()[corev1.ServiceAccountUIDKey] != "" {
			c.dumped[n] = struct{}{}
		}
		if change.New == nil {
			c.ofAccount.remove(account, n)
			return
		}
		c.ofAccount.add(account, n)
		q.add(n)
	})
	a.on(accountKind, func(change apiserver.Change) {
		if change.New == nil {
			for _, n := range c.ofAccount[nameOf(changed(change))].sorted() {
				delete(c.dumped, n)
				q.add(n)
			}
		}
	})
}

func (c *tokenController) sync(n name) error {
	secret := fetch[corev1.Secret](c.informers, secretKind, n)
	if _, dumped := c.dumped[n]; dumped || secret == nil || secret.Type != corev1.SecretTypeServiceAccountToken || secret.DeletionTimestamp != nil {
		return nil
	}
	account := c.get(idOf(accountKind, name{n.namespace, secret.Annotations[corev1.ServiceAccountNameKey]}))
	if uid := secret.Annotations[corev1.ServiceAccountUIDKey]; account == nil || uid != "" && uid != string(account.GetUID()) {
		return c.remove(secretKind, secret)
	}
	data := secret.Data
	if len(data[corev1.ServiceAccountTokenKey]) > 0 && len(data[corev1.ServiceAccountNamespaceKey]) > 0 && bytes.Equal(data[corev1.ServiceAccountRootCAKey], c.trust.certificate()) {
		return nil
	} else if data == nil {
		data = map[string][]byte{}
	}
	if len(data[corev1.ServiceAccountTokenKey]) == 0 {
		// It is good for as long as the account and the Secret exist.
		issued, err := c.send("create", accountKind, nameOf(account), "token", &authenticationv1.TokenRequest{
			TypeMeta: metav1.TypeMeta{APIVersion: authenticationv1.SchemeGroupVersion.String(), Kind: "TokenRequest"},
			Spec: authenticationv1.TokenRequestSpec{
				ExpirationSeconds: new(int64(1 << 32)),
				BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: secretKind.Kind, Name: secret.Name, UID: secret.UID},
			},
		})
		if err != nil {
			return err
		}
		data[corev1.ServiceAccountTokenKey] = []byte(apiserver.Typed[authenticationv1.TokenRequest](issued).Status.Token)
	}
	if len(data[corev1.ServiceAccountNamespaceKey]) == 0 {
		data[corev1.ServiceAccountNamespaceKey] = []byte(n.namespace)
	}
	data[corev1.ServiceAccountRootCAKey] = c.trust.certificate()
	secret.Data, secret.Annotations[corev1.ServiceAccountUIDKey] = data, string(account.GetUID())
	return c.update(secretKind, secret, "")
}
