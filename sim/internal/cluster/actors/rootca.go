package actors

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/pki"
)

const (
	descriptionAnnotation = "kubernetes.io/description"
	rootCADescription     = "Contains a CA bundle that can be used to verify the kube-apiserver when using internal endpoints such as the internal service IP " +
		"or kubernetes.default.svc. No other usage is guaranteed across distributions of Kubernetes clusters."
)

// trust is the cluster's root certificate, and whether it is published.
type trust struct {
	key chance.Key
	// pem is nil until it is needed, unless the run has an authority of its own.
	pem []byte
	// withheld says that the scenario has neither programs nor a word on rootCertificates. A controller that
	// looks at every ConfigMap would find one more in each namespace, which such a scenario does not expect.
	withheld bool
}

func (t *trust) certificate() []byte {
	if t.pem == nil {
		t.pem = pki.NewAuthority(t.key).PEM
	}
	return t.pem
}

// Trust sets the root certificate, for a cluster that is reached over TLS. It must come before the first Observe.
func (a *Actors) Trust(pem []byte) { a.trust.pem = pem }

// Withheld names a ConfigMap that a real cluster has and this one keeps back, or returns "". Nobody may be told that it is absent.
func (a *Actors) Withheld(namespace, configMap string) string {
	if configMap != rootCA || !a.trust.withheld || a.get(idOf(configMapKind, name{namespace, configMap})) != nil {
		return ""
	}
	return "the ConfigMap " + rootCA + ", which every namespace gets only with `cluster.actors." + rootCertificates + ": true`"
}

// startRootCertificates keeps the root certificate in a ConfigMap in every namespace.
func startRootCertificates(a *actor) {
	q := newQueue(a, func(n name) error {
		if ns := a.get(idOf(namespaceKind, name{name: n.namespace})); ns == nil || ns.GetDeletionTimestamp() != nil {
			return nil
		}
		data := map[string]string{corev1.ServiceAccountRootCAKey: string(a.trust.certificate())}
		published := fetch[corev1.ConfigMap](a.informers, configMapKind, n)
		if published == nil {
			return a.create(configMapKind, &corev1.ConfigMap{
				ObjectMeta: metav1.ObjectMeta{Namespace: n.namespace, Name: n.name, Annotations: map[string]string{descriptionAnnotation: rootCADescription}}, Data: data,
			})
		} else if same(published.Data, data) && published.Annotations[descriptionAnnotation] != "" {
			return nil
		}
		published.Data = data
		metav1.SetMetaDataAnnotation(&published.ObjectMeta, descriptionAnnotation, rootCADescription)
		return a.update(configMapKind, published, "")
	})
	a.on(namespaceKind, func(change apiserver.Change) {
		if change.Old == nil && !a.trust.withheld {
			// At once, or a controller that starts with the run would find a namespace without it.
			a.cluster.After(0, func() { q.run(name{changed(change).GetName(), rootCA}) })
		}
	})
	a.on(configMapKind, func(change apiserver.Change) {
		if !a.trust.withheld && changed(change).GetName() == rootCA {
			q.add(nameOf(changed(change)))
		}
	})
}
