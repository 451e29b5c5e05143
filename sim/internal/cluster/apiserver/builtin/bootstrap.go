package builtin

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
)

// DefaultAccount is the ServiceAccount that every namespace gets.
const DefaultAccount = "default"

var bootstrapNamespaces = []string{metav1.NamespaceDefault, corev1.NamespaceNodeLease, metav1.NamespacePublic, metav1.NamespaceSystem}

// IsBootstrapNamespace says whether a new cluster has the namespace, and its DefaultAccount.
func IsBootstrapNamespace(name string) bool { return slices.Contains(bootstrapNamespaces, name) }

// Bootstrap returns what a new cluster holds, in the order in which to create
// it: namespaces, their default accounts, the roles that charts bind to, and
// what every authenticated user may do.
func Bootstrap() []map[string]any {
	var objects []map[string]any
	add := func(apiVersion, kind string, typed any) {
		obj, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		utilruntime.Must(err)
		obj["apiVersion"], obj["kind"] = apiVersion, kind
		objects = append(objects, obj)
	}
	for _, name := range bootstrapNamespaces {
		add("v1", "Namespace", &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
		add("v1", "ServiceAccount", &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: DefaultAccount}})
	}
	rbac := rbacv1.SchemeGroupVersion.String()
	for _, role := range clusterRoles() {
		add(rbac, "ClusterRole", role)
	}
	add(rbac, "Role", &rbacv1.Role{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "extension-apiserver-authentication-reader"},
		Rules: []rbacv1.PolicyRule{{
			Verbs: strings.Fields(read), APIGroups: []string{""}, Resources: []string{"configmaps"},
			ResourceNames: []string{"extension-apiserver-authentication"},
		}},
	})
	for _, b := range [][2]string{
		{"system:basic-user", user.AllAuthenticated},
		{"system:discovery", user.AllAuthenticated},
		{"system:service-account-issuer-discovery", serviceaccount.AllServiceAccountsGroup},
	} {
		add(rbac, "ClusterRoleBinding", &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: b[0]},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: b[0]},
			Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: b[1]}},
		})
	}
	return objects
}
