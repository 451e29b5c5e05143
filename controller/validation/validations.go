package validation

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
)

// question is a validation that needs only a cluster's spec.
type question func(context.Context, v1alpha1.HostedClusterSpec) *Result

// accepted always passes. Its condition shows that validation has run at all.
var accepted = Validation{Type: "Accepted", Run: func(context.Context, client.Object) *Result {
	return passed("Validation is running")
}}

func clusterValidations(a *azure) []Validation {
	ask := func(q question) func(context.Context, client.Object) *Result {
		return func(ctx context.Context, obj client.Object) *Result {
			return q(ctx, obj.(*v1alpha1.HostedCluster).Spec)
		}
	}
	return []Validation{
		accepted,
		{Type: "ProvidersRegistered", Run: ask(a.providersRegistered)},
		{Type: "ResourceGroupExists", Run: ask(a.groupExists)},
		{Type: "IdentitiesExist", Run: ask(a.identitiesExist)},
	}
}

func poolValidations(a *azure, clusters client.Reader) []Validation {
	identities := func(ctx context.Context, obj client.Object) *Result {
		pool, cluster := obj.(*v1alpha1.NodePool), &v1alpha1.HostedCluster{}
		err := clusters.Get(ctx, client.ObjectKey{Namespace: pool.Namespace, Name: pool.Spec.Cluster}, cluster)
		if err != nil {
			return &Result{
				Outcome: Unknown, Reason: "ClusterNotFound", UserMessage: "HostedCluster " + pool.Spec.Cluster + " was not found",
				ProviderMessage: err.Error(), ReportError: !apierrors.IsNotFound(err),
			}
		}
		cluster.Spec.Identities = pool.Spec.Identities
		return a.identitiesExist(ctx, cluster.Spec)
	}
	return []Validation{accepted, {Type: "IdentitiesExist", Run: identities}}
}
