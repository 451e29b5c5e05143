// Package validation checks hosted clusters and their node pools against Azure,
// and keeps one condition for each validation steady through outages.
package validation

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/benbjohnson/clock"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlsim/ctrlsim/controller/api/v1alpha1"
	"github.com/ctrlsim/ctrlsim/controller/internal/write"
)

// +kubebuilder:rbac:groups=ctrlsim.dev,resources=hostedclusters;nodepools,verbs=list;watch
// +kubebuilder:rbac:groups=ctrlsim.dev,resources=hostedclusters/status;nodepools/status,verbs=patch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// Parts are the decisions that an experiment may replace or wrap, to see what
// another design would do.
type Parts struct {
	// Clusters and Pools are the validations of each kind, in the order in which they run.
	Clusters, Pools []Validation
	// Due says whether a validation of obj whose cooldown ends at notBefore may run now.
	Due func(obj client.Object, now, notBefore time.Time) bool
	// Changed says whether a status needs to be written.
	Changed func(stored, wanted *v1alpha1.ValidationStatus) bool
}

// system is what the two reconcilers share.
type system struct {
	client   client.Client
	clock    clock.Clock
	events   events.EventRecorder
	settings Settings
	parts    Parts
}

// SetupWithManager adds a controller for each kind to a manager. A nil transport
// means the Azure SDK's own. A deployment passes no replace.
func SetupWithManager(mgr manager.Manager, settings Settings, clk clock.Clock,
	credential azcore.TokenCredential, transport *http.Client, replace ...func(*Parts),
) error {
	if err := settings.Validate(); err != nil {
		return fmt.Errorf("validation: %w", err)
	}
	if credential == nil {
		return errors.New("validation: an Azure credential is required")
	}
	s := &system{
		client: mgr.GetClient(), clock: clk, events: mgr.GetEventRecorder("ctrlsim.dev/validation"), settings: settings,
		parts: defaultParts(newAzure(settings, clk, credential, transport), mgr.GetClient()),
	}
	for _, r := range replace {
		r(&s.parts)
	}
	err := builder.ControllerManagedBy(mgr).Named("cluster-validation").WithOptions(write.Workers(settings.Workers)).
		For(&v1alpha1.HostedCluster{}).Complete(s.clusterReconciler())
	if err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).Named("nodepool-validation").WithOptions(write.Workers(settings.Workers)).
		For(&v1alpha1.NodePool{}).Complete(s.poolReconciler())
}

func defaultParts(a *azure, clusters client.Reader) Parts {
	return Parts{
		Clusters: clusterValidations(a),
		Pools:    poolValidations(a, clusters),
		Due:      func(_ client.Object, now, notBefore time.Time) bool { return !now.Before(notBefore) },
		Changed: func(stored, wanted *v1alpha1.ValidationStatus) bool {
			return !equality.Semantic.DeepEqual(stored, wanted)
		},
	}
}

func (s *system) clusterReconciler() *reconciler {
	return &reconciler{system: s, validations: s.parts.Clusters, blank: func() (client.Object, *v1alpha1.ValidationStatus) {
		cluster := &v1alpha1.HostedCluster{}
		return cluster, &cluster.Status
	}}
}

func (s *system) poolReconciler() *reconciler {
	return &reconciler{system: s, validations: s.parts.Pools, blank: func() (client.Object, *v1alpha1.ValidationStatus) {
		pool := &v1alpha1.NodePool{}
		return pool, &pool.Status
	}}
}
