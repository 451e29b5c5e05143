package flaws

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// configure keeps a ConfigMap, and restarts the workload when that changes. Flawed, it
// knows of the change only while it makes it. Mended, it notes what the workload runs with.
func (r *reconciler) configure(ctx context.Context, a *app) error {
	level, config := text(a, "spec", "level"), &corev1.ConfigMap{ObjectMeta: childOf(a)}
	did, err := controllerutil.CreateOrUpdate(ctx, r, config, func() error {
		config.Data = map[string]string{"level": level}
		return nil
	})
	if err != nil {
		return err
	}
	restart := did == controllerutil.OperationResultUpdated
	if running := text(a, "status", "level"); !r.flawed {
		restart = running != "" && running != level
	}
	workload := workloadOf(a)
	if _, err := controllerutil.CreateOrPatch(ctx, r, workload, func() error {
		// To stamp a new workload too looks like a fix, and is none.
		if !restart && (workload.ResourceVersion != "" || text(a, "spec", "firstStamp") != "AtCreation") {
			return nil
		}
		key, value := "restartedAt", time.Now().Format(time.RFC3339)
		if text(a, "spec", "stamp") == "Hash" {
			key, value = "example.com/config-hash", fmt.Sprintf("%.6x", sha256.Sum256([]byte(level)))
		}
		metav1.SetMetaDataAnnotation(&workload.Spec.Template.ObjectMeta, key, value)
		return nil
	}); err != nil {
		return err
	}
	return r.setStatus(ctx, a, "level", level)
}

// setUp creates a workload, and has the service prepare a database for it, once. Flawed,
// it takes the workload for the sign that this has been done.
func (r *reconciler) setUp(ctx context.Context, a *app) error {
	did, err := controllerutil.CreateOrUpdate(ctx, r, workloadOf(a), func() error { return nil })
	if err != nil {
		return err
	}
	if r.flawed && did == controllerutil.OperationResultCreated || !r.flawed && text(a, "status", "phase") == "" {
		if _, err := call(ctx, http.MethodPost, "databases", a); err != nil {
			return err
		}
	}
	return r.setStatus(ctx, a, "phase", "Ready")
}

// announce marks an App as ready once it has a ConfigMap. Flawed, it does so only right after making that.
func (r *reconciler) announce(ctx context.Context, a *app) error {
	report := func(status string, ports ...any) error {
		a.Object["status"] = map[string]any{
			"conditions": []any{map[string]any{"type": "Ready", "status": status}}, "ports": ports, "flags": map[string]any{"it's/ready": status == "True"},
		}
		return r.Status().Update(ctx, a)
	}
	if a.Object["status"] == nil {
		return report("False", int64(80))
	}
	did, err := controllerutil.CreateOrUpdate(ctx, r, &corev1.ConfigMap{ObjectMeta: childOf(a)}, func() error { return nil })
	if err != nil || r.flawed && did != controllerutil.OperationResultCreated {
		return err
	}
	return report("True", int64(80), int64(443))
}

// issue gives an App a Secret with a new password. Flawed, only its memory says that it has.
func (r *reconciler) issue(ctx context.Context, a *app) error {
	secret := &corev1.Secret{ObjectMeta: childOf(a)}
	_, err := controllerutil.CreateOrUpdate(ctx, r, secret, func() error {
		if r.flawed && r.served[a.GetName()] || !r.flawed && secret.Data != nil {
			return nil
		}
		secret.Data = map[string][]byte{"password": []byte(rand.Text())}
		if text(a, "spec", "issuer") == "" {
			return nil
		}
		_, err := call(ctx, http.MethodPost, "users", a)
		return err
	})
	if err != nil {
		return err
	}
	r.served[a.GetName()] = true
	return r.setStatus(ctx, a, "phase", "Ready")
}

// keepChild keeps one ConfigMap with a drawn name, and removes any others. Flawed, it asks its cache whether there is one.
func (r *reconciler) keepChild(ctx context.Context, a *app) error {
	reader, child := r.live, &corev1.ConfigMap{ObjectMeta: childOf(a)}
	if r.flawed {
		reader = r
	}
	var children corev1.ConfigMapList
	if err := reader.List(ctx, &children, client.MatchingLabels(child.Labels)); err != nil {
		return err
	}
	if len(children.Items) == 0 {
		child.Name, child.GenerateName = "", a.GetName()+"-"
		if err := r.Create(ctx, child); err != nil {
			return err
		}
	}
	if len(children.Items) > 1 && text(a, "spec", "surplus") == "Remove" {
		return client.IgnoreNotFound(r.Delete(ctx, &children.Items[1]))
	}
	return r.setStatus(ctx, a, "phase", "Ready")
}

const finalizer = "flaws.ctrlsim.dev/bucket"

// cleanUp has the service keep a bucket while an App exists. Flawed, it lets the App go whatever the service answers.
func (r *reconciler) cleanUp(ctx context.Context, a *app) error {
	if a.GetDeletionTimestamp() != nil {
		if _, err := call(ctx, http.MethodDelete, "buckets", a); err != nil && !r.flawed {
			return err
		}
		controllerutil.RemoveFinalizer(a, finalizer)
		return client.IgnoreNotFound(r.Update(ctx, a))
	}
	if controllerutil.AddFinalizer(a, finalizer) {
		return r.Update(ctx, a)
	}
	if _, err := call(ctx, http.MethodPut, "buckets", a); err != nil {
		return err
	}
	return r.setStatus(ctx, a, "phase", "Ready")
}

// allocate gives each App the lowest free port, so which gets which depends on their order.
// Flawed, its two workers may both find one port free. Mended, each claims its port first.
func (r *reconciler) allocate(ctx context.Context, a *app) error {
	if text(a, "status", "port") != "" {
		return nil
	}
	apps := &unstructured.UnstructuredList{Object: newApp().Object}
	apps.SetKind("AppList")
	if err := r.live.List(ctx, apps); err != nil {
		return err
	}
	taken := map[string]bool{}
	for _, other := range apps.Items {
		taken[text(&other, "status", "port")] = other.GetName() != a.GetName()
	}
	for n := 8000; ; n++ {
		port := strconv.Itoa(n)
		if taken[port] {
			continue
		}
		if own, err := r.claim(ctx, a, port); err != nil {
			return err
		} else if own {
			return r.setStatus(ctx, a, "port", port)
		}
	}
}

func (r *reconciler) claim(ctx context.Context, a *app, port string) (own bool, err error) {
	if r.flawed {
		return true, nil
	}
	claim := &corev1.ConfigMap{ObjectMeta: childOf(a)}
	claim.Name = "port-" + port
	if err = r.Create(ctx, claim); apierrors.IsAlreadyExists(err) {
		err = r.live.Get(ctx, client.ObjectKeyFromObject(claim), claim)
	}
	return metav1.IsControlledBy(claim, a), err
}
