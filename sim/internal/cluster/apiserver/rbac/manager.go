package rbac

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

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
