package rbac

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/builtin"
	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
)

const (
	// managerAnnotation marks the manager's ServiceAccount where nothing else tells.
	managerAnnotation = "ctrlsim.dev/manager"
)

// clues is what manifests tell of a ServiceAccount, as a set of bits.
type clues int

// The clues, from the weakest to the strongest.
const (
	bound clues = 1 << iota
	declared
	namedAsManager
	runsWorkload
	runsManager
	annotated
)

// managerAccount returns the account with the strongest clue that it is the
// manager's. Being bound or not decides nothing between two accounts: the
// manager's missing binding is a bug that the user wants to hear of.
func managerAccount(docs []manifest.Document) (types.NamespacedName, error) {
	accounts := mentionedAccounts(docs)
	var best []string
	var account types.NamespacedName
	strongest := slices.Max(append(slices.Collect(maps.Values(accounts)), 0)) | bound
	for name, c := range accounts {
		if c|bound == strongest {
			account, best = name, append(best, name.String())
		}
	}
	slices.Sort(best)
	switch len(best) {
	case 0:
		return account, input.Errorf("no binding in the system's RBAC names a ServiceAccount, so its roles grant nothing: add the bindings (kubebuilder's role_binding.yaml)")
	case 1:
		return account, nil
	}
	return types.NamespacedName{}, input.Errorf("cannot tell which ServiceAccount in the system's RBAC is the manager's (%s): add the manager's Deployment, or annotate its ServiceAccount with %s: \"true\"",
		strings.Join(best, ", "), managerAnnotation)
}

func mentionedAccounts(docs []manifest.Document) map[types.NamespacedName]clues {
	accounts := map[types.NamespacedName]clues{}
	note := func(namespace, name string, c clues) {
		if strings.HasSuffix(name, "controller-manager") {
			c |= namedAsManager
		}
		accounts[types.NamespacedName{Namespace: namespace, Name: name}] |= c
	}
	for _, doc := range docs {
		u := unstructured.Unstructured{Object: doc.Object}
		switch u.GroupVersionKind().GroupKind().String() {
		case "ServiceAccount":
			note(u.GetNamespace(), u.GetName(), declared)
			if u.GetAnnotations()[managerAnnotation] == "true" {
				note(u.GetNamespace(), u.GetName(), annotated)
			}
		case "RoleBinding." + rbacv1.GroupName, "ClusterRoleBinding." + rbacv1.GroupName:
			for _, s := range stored[rbacv1.RoleBinding](doc.Object).Subjects {
				if s.Kind == rbacv1.ServiceAccountKind {
					note(cmp.Or(s.Namespace, u.GetNamespace()), s.Name, bound)
				} else if namespace, name, err := serviceaccount.SplitUsername(s.Name); err == nil {
					note(namespace, name, bound)
				}
			}
		case "Deployment.apps", "StatefulSet.apps":
			// One with no selector is a kustomize patch, which says nothing of the account.
			if w := stored[appsv1.Deployment](doc.Object); w != nil && w.Spec.Selector != nil {
				pod := w.Spec.Template
				note(w.Namespace, cmp.Or(pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount, builtin.DefaultAccount), workloadClues(pod))
			}
		}
	}
	return withNamespaces(accounts)
}

func workloadClues(pod corev1.PodTemplateSpec) clues {
	if pod.Labels["control-plane"] == "controller-manager" ||
		slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == "manager" }) {
		return runsWorkload | runsManager
	}
	return runsWorkload
}

// withNamespaces settles mentions that have no namespace, as in Helm's output:
// they speak of the account of that name that has one, or else of one in default.
func withNamespaces(mentions map[types.NamespacedName]clues) map[types.NamespacedName]clues {
	accounts, placed := map[types.NamespacedName]clues{}, map[string]bool{}
	for name, c := range mentions {
		if name.Namespace != "" {
			accounts[name] = c | mentions[types.NamespacedName{Name: name.Name}]
			placed[name.Name] = true
		}
	}
	for name, c := range mentions {
		if !placed[name.Name] {
			accounts[types.NamespacedName{Namespace: metav1.NamespaceDefault, Name: name.Name}] = c
		}
	}
	return accounts
}
