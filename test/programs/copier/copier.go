// Package copier is the controller that the tests of programs run, both as a program and as a System.
package copier

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// Reconciler gives a ConfigMap a Secret of its name.
type Reconciler struct{ client.Client }

// Copy has the Secret hold the labels, where a measure can read them.
func (r Reconciler) Copy(ctx context.Context, source *corev1.ConfigMap, labels map[string]string) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: source.Namespace, Name: source.Name}}
	_, err := controllerutil.CreateOrPatch(ctx, r, secret, func() error {
		secret.Labels = labels
		return controllerutil.SetControllerReference(source, secret, r.Scheme())
	})
	return err
}
