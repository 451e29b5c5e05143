package rbac

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/builtin"
	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
)

// Manager finds the manager's ServiceAccount in docs, and returns the objects
// to create, in order: the namespaces that a new cluster lacks, the account,
// and every role and binding. A Role or RoleBinding that names no namespace
// goes to the account's, as kustomize and Helm would put it.
func Manager(docs []manifest.Document) (serviceAccount types.NamespacedName, objects []map[string]any, err error) {
	var policy []manifest.Document
	for _, doc := range docs {
		isPolicy, err := checkPolicy(doc)
		if err != nil {
			return serviceAccount, nil, err
		}
		if isPolicy {
			policy = append(policy, doc)
		}
	}
	if len(policy) == 0 {
		return serviceAccount, nil, input.Errorf("the system's RBAC holds no roles or bindings; to allow everything, leave it nil")
	}
	if serviceAccount, err = managerAccount(docs); err != nil {
		return serviceAccount, nil, err
	}
	if objects, err = place(policy, serviceAccount.Namespace); err != nil {
		return serviceAccount, nil, err
	}
	if !slices.ContainsFunc(objects, func(obj map[string]any) bool { return binds(obj, serviceAccount) }) {
		return serviceAccount, nil, input.Errorf("no binding in the system's RBAC names the manager's ServiceAccount %s, so it could do nothing", serviceAccount)
	}
	return serviceAccount, slices.Concat(prerequisites(serviceAccount, objects), objects), nil
}

// checkPolicy says whether doc is a role or a binding. It reads strictly, as
// kubectl does: a misspelled resourceNames would otherwise widen a rule.
func checkPolicy(doc manifest.Document) (bool, error) {
	u := unstructured.Unstructured{Object: doc.Object}
	if u.GroupVersionKind().Group != rbacv1.GroupName {
		return false, nil
	}
	kinds := map[string]any{
		"Role": &rbacv1.Role{}, "ClusterRole": &rbacv1.ClusterRole{},
		"RoleBinding": &rbacv1.RoleBinding{}, "ClusterRoleBinding": &rbacv1.ClusterRoleBinding{},
	}
	typed, known := kinds[u.GetKind()]
	switch {
	case !known:
		return false, doc.Pos.Errorf("%s", input.Unknown("kind", u.GetKind(), slices.Collect(maps.Keys(kinds))))
	case u.GetAPIVersion() != rbacv1.SchemeGroupVersion.String():
		return false, doc.Pos.Errorf("this %s is %s, and Kubernetes serves only %s", u.GetKind(), u.GetAPIVersion(), rbacv1.SchemeGroupVersion)
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(doc.Object, typed, true); err != nil {
		return false, doc.Pos.Errorf("%s %q: %w", u.GetKind(), u.GetName(), err)
	}
	return true, nil
}

// place returns copies of the roles and bindings, each in its namespace, and each once.
func place(policy []manifest.Document, home string) ([]map[string]any, error) {
	var objects []map[string]any
	first := map[[3]string]manifest.Document{}
	for _, doc := range policy {
		u := (&unstructured.Unstructured{Object: doc.Object}).DeepCopy()
		if u.GetKind() == "Role" || u.GetKind() == "RoleBinding" {
			u.SetNamespace(cmp.Or(u.GetNamespace(), home))
		} else {
			u.SetNamespace("")
		}
		// Files saved from a live cluster carry these, and a creation may not.
		u.SetResourceVersion("")
		u.SetUID("")
		u.SetManagedFields(nil)
		id := [3]string{u.GetKind(), u.GetNamespace(), u.GetName()}
		if earlier, repeated := first[id]; repeated {
			if !reflect.DeepEqual(earlier.Object, u.Object) {
				return nil, doc.Pos.Errorf("%s %q differs from the one at %s", u.GetKind(), u.GetName(), earlier.Pos)
			}
			continue
		}
		first[id] = manifest.Document{Pos: doc.Pos, Object: u.Object}
		objects = append(objects, u.Object)
	}
	return objects, nil
}

func binds(obj map[string]any, account types.NamespacedName) bool {
	binding := stored[rbacv1.RoleBinding](obj)
	who := (&serviceaccount.ServiceAccountInfo{Namespace: account.Namespace, Name: account.Name}).UserInfo()
	return slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool {
		g := granteeOf(s, binding.Namespace)
		return g.group && slices.Contains(who.GetGroups(), g.name) || !g.group && g.name == who.GetName()
	})
}

// prerequisites returns the namespaces and the account that must exist first.
func prerequisites(account types.NamespacedName, policy []map[string]any) []map[string]any {
	namespaces := map[string]bool{account.Namespace: true}
	for _, obj := range policy {
		namespaces[(&unstructured.Unstructured{Object: obj}).GetNamespace()] = true
	}
	delete(namespaces, metav1.NamespaceNone)
	var objects []map[string]any
	for _, name := range slices.Sorted(maps.Keys(namespaces)) {
		if !builtin.IsBootstrapNamespace(name) {
			objects = append(objects, coreObject("Namespace", map[string]any{"name": name}))
		}
	}
	if account.Name == builtin.DefaultAccount && builtin.IsBootstrapNamespace(account.Namespace) {
		return objects
	}
	return append(objects, coreObject(rbacv1.ServiceAccountKind, map[string]any{"namespace": account.Namespace, "name": account.Name}))
}

func coreObject(kind string, metadata map[string]any) map[string]any {
	return map[string]any{"apiVersion": corev1.SchemeGroupVersion.String(), "kind": kind, "metadata": metadata}
}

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
