// Package v1 holds the defaulting webhook of Guestbooks.
package v1

import (
	"cmp"
	"context"

	ctrl "sigs.k8s.io/controller-runtime"

	webappv1 "example.com/guestbook/api/v1"
)

// SetupGuestbookWebhookWithManager registers the webhook, which fills in a missing greeting.
func SetupGuestbookWebhookWithManager(mgr ctrl.Manager) error {
	return ctrl.NewWebhookManagedBy(mgr, &webappv1.Guestbook{}).WithDefaulter(defaulter{}).Complete()
}

type defaulter struct{}

func (defaulter) Default(_ context.Context, book *webappv1.Guestbook) error {
	book.Spec.Greeting = cmp.Or(book.Spec.Greeting, "Welcome")
	return nil
}
