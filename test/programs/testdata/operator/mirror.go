package main

import (
	"context"
	"errors"
	"flag"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

var mirrorTo = flag.String("mirror", "", "keep a copy of each ConfigMap in the cluster of the Secret of this name or, with env, of the variables")

func mirrorConfig(mgr ctrl.Manager) (*rest.Config, error) {
	if *mirrorTo == "env" {
		return &rest.Config{Host: os.Getenv("SERVER"), BearerToken: os.Getenv("TOKEN"), TLSClientConfig: rest.TLSClientConfig{CAData: []byte(os.Getenv("CA"))}}, nil
	}
	secret := &corev1.Secret{}
	if err := mgr.GetAPIReader().Get(context.Background(), client.ObjectKey{Namespace: "default", Name: *mirrorTo}, secret); err != nil {
		return nil, err
	}
	return clientcmd.RESTConfigFromKubeConfig(secret.Data["value"])
}

func addMirror(mgr ctrl.Manager) error {
	config, err := mirrorConfig(mgr)
	if err != nil {
		return err
	}
	other, err := cluster.New(config)
	if err != nil {
		return err
	}
	return errors.Join(mgr.Add(other), ctrl.NewControllerManagedBy(mgr).Named("mirror").For(&corev1.ConfigMap{}).
		WatchesRawSource(source.Kind(other.GetCache(), &corev1.ConfigMap{}, &handler.TypedEnqueueRequestForObject[*corev1.ConfigMap]{})).
		Complete(reconcile.AsReconciler(mgr.GetClient(), mirror{other.GetClient()})))
}

type mirror struct{ other client.Client }

func (m mirror) Reconcile(ctx context.Context, own *corev1.ConfigMap) (ctrl.Result, error) {
	copied := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: own.Namespace, Name: own.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, m.other, copied, func() error {
		copied.Data = own.Data
		return nil
	})
	return ctrl.Result{}, err
}
