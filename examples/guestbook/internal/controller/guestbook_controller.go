// Package controller reconciles Guestbooks. It has a bug on purpose, which ctrlsim's tutorial finds and fixes.
package controller

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	webappv1 "example.com/guestbook/api/v1"
)

// GuestbookReconciler gives each Guestbook one ConfigMap, its page.
type GuestbookReconciler struct {
	client.Client
	// Resync is how often a page is checked.
	Resync time.Duration
	// Workers is the number of Guestbooks that are reconciled at a time.
	Workers int
	// CDN is the URL of an API that pages are published to. If it is empty, they are not published.
	CDN string
}

// Reconcile publishes a Guestbook, writes its page, and marks it as ready.
func (r *GuestbookReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var book webappv1.Guestbook
	if err := r.Get(ctx, req.NamespacedName, &book); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}

	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "Written", ObservedGeneration: book.Generation}
	changed := meta.SetStatusCondition(&book.Status.Conditions, ready)
	if changed && r.CDN != "" {
		if err := r.publish(ctx, &book); err != nil {
			return ctrl.Result{}, err
		}
	}

	page := &corev1.ConfigMap{}
	page.Namespace = book.Namespace
	page.Name = book.Status.Page
	if page.Name == "" {
		page.GenerateName = book.Name + "-"
	}
	if _, err := ctrl.CreateOrUpdate(ctx, r.Client, page, func() error {
		page.Labels = map[string]string{"guestbook": book.Name}
		page.Data = map[string]string{"index.html": book.Spec.Greeting}
		return ctrl.SetControllerReference(&book, page, r.Scheme())
	}); err != nil {
		return ctrl.Result{}, err
	}

	if !changed && book.Status.Page == page.Name {
		return ctrl.Result{RequeueAfter: r.Resync}, nil
	}
	book.Status.Page = page.Name
	return ctrl.Result{}, r.Status().Update(ctx, &book)
}

func (r *GuestbookReconciler) publish(ctx context.Context, book *webappv1.Guestbook) error {
	url := fmt.Sprintf("%s/pages/%s/%s", r.CDN, book.Namespace, book.Name)
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, url, strings.NewReader(book.Spec.Greeting))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("publishing the page: %s", response.Status)
	}
	return nil
}

// SetupWithManager adds the controller to the manager.
func (r *GuestbookReconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&webappv1.Guestbook{}).
		WithOptions(controller.Options{MaxConcurrentReconciles: r.Workers}).
		Complete(r)
}
