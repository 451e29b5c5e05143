package sim_test

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestNobodyIsToldThatTheRootCertificateIsAbsent(t *testing.T) {
	for name, reader := range map[string]func(work) client.Reader{
		"client": func(w work) client.Reader { return w.Client },
		"cache":  func(w work) client.Reader { return w.mgr.GetCache() },
		"server": func(w work) client.Reader { return w.mgr.GetAPIReader() },
	} {
		t.Run(name, func(t *testing.T) {
			var root corev1.ConfigMap
			system := each(func(ctx context.Context, w work) error {
				return reader(w).Get(ctx, client.ObjectKey{Namespace: "default", Name: "kube-root-ca.crt"}, &root)
			})
			refused(t, system, oneWidget, false, "kube-root-ca.crt", "rootCertificates: true")
			play(t, system, "cluster: {actors: {rootCertificates: true}}"+oneWidget).wantFailed()
			mustSay(t, root.Data["ca.crt"], "BEGIN CERTIFICATE")
		})
	}
}
