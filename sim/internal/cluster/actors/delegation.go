package actors

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// FrontProxy is the name in the certificate that the API server shows to an aggregated one.
const FrontProxy = "front-proxy-client"

// startDelegation publishes how an aggregated API server is to authenticate its callers. It waits
// for the first APIService, so that other scenarios count only their own ConfigMaps.
func startDelegation(a *actor, rootCA []byte) {
	a.trust.pem, a.trust.withheld = rootCA, false
	q := newQueue(a, func(n name) error {
		if a.get(idOf(configMapKind, n)) != nil {
			return nil
		}
		return a.create(configMapKind, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: n.namespace, Name: n.name},
			Data: map[string]string{
				"client-ca-file":                     string(rootCA),
				"requestheader-client-ca-file":       string(rootCA),
				"requestheader-allowed-names":        `["` + FrontProxy + `"]`,
				"requestheader-username-headers":     `["X-Remote-User"]`,
				"requestheader-group-headers":        `["X-Remote-Group"]`,
				"requestheader-extra-headers-prefix": `["X-Remote-Extra-"]`,
			},
		})
	})
	a.on(apiServiceKind, func(change apiserver.Change) {
		if change.Old == nil {
			q.add(name{metav1.NamespaceSystem, "extension-apiserver-authentication"})
		}
	})
}
