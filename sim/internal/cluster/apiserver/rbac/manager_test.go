package rbac

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

func policy(kind, metadata, rest string) string {
	return "{apiVersion: rbac.authorization.k8s.io/v1, kind: " + kind + ", metadata: {" + metadata + "}, " + rest + "}\n---\n"
}

func role(kind, metadata, resource, verbs string) string {
	return policy(kind, metadata, "rules: [{apiGroups: [''], resources: ["+resource+"], verbs: ["+verbs+"]}]")
}

func binding(kind, metadata, roleKind, roleName, subject string) string {
	return policy(kind, metadata, "roleRef: {kind: "+roleKind+", name: "+roleName+"}, subjects: [{"+subject+"}]")
}

func account(metadata string) string {
	return "{apiVersion: v1, kind: ServiceAccount, metadata: {" + metadata + "}}\n---\n"
}

func deployment(accountName, container string) string {
	return "{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}, spec: {selector: {}, template: {spec: {serviceAccountName: " +
		accountName + ", containers: [{name: " + container + "}]}}}}\n---\n"
}

func boundAccount(namespace, name string) string {
	return binding("ClusterRoleBinding", "name: "+name, "ClusterRole", "view", "kind: ServiceAccount, namespace: "+namespace+", name: "+name)
}

// kubebuilder has the shape of a scaffolded config/rbac, with one binding commented out.
func kubebuilder() map[string]string {
	const manager = "kind: ServiceAccount, name: controller-manager, namespace: system"
	return map[string]string{
		"kustomization.yaml": "resources:\n- service_account.yaml\n- role.yaml\n- ./role_binding.yaml\n- leader_election.yaml\n" +
			"# - metrics_auth.yaml\n- widget_admin_role.yaml\n",
		"service_account.yaml": account("name: controller-manager, namespace: system"),
		"role.yaml":            role("ClusterRole", "name: manager-role, creationTimestamp: null", "pods", "get"),
		"role_binding.yaml":    binding("ClusterRoleBinding", "name: manager", "ClusterRole", "manager-role", manager),
		"leader_election.yaml": role("Role", "name: election", "configmaps", "update") + binding("RoleBinding", "name: election", "Role", "election", manager),
		"metrics_auth.yaml": role("ClusterRole", "name: metrics", "nodes", "get") +
			binding("ClusterRoleBinding", "name: metrics", "ClusterRole", "metrics", manager),
		"widget_admin_role.yaml": role("ClusterRole", "name: widget-admin", "'*'", "'*'"),
	}
}

func load(files map[string]string) (types.NamespacedName, []map[string]any, error) {
	fsys := fstest.MapFS{}
	for name, text := range files {
		fsys["config/rbac/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	docs, err := ReadFS(fsys)
	if err != nil {
		return types.NamespacedName{}, nil, err
	}
	return Manager(docs)
}

func TestKubebuildersFolderGrantsWhatIsBoundAndDeployed(t *testing.T) {
	saved := kubebuilder()
	for name, text := range saved {
		saved[name] = "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
	}
	for _, files := range []map[string]string{kubebuilder(), saved} {
		who, objects, err := load(files)
		if err != nil {
			t.Fatal(err)
		}
		var first []string
		for _, obj := range objects[:2] {
			first = append(first, obj["kind"].(string)+" "+(&unstructured.Unstructured{Object: obj}).GetName())
		}
		if want := []string{"Namespace system", "ServiceAccount controller-manager"}; !slices.Equal(first, want) {
			t.Errorf("the first objects are %q, want %q", first, want)
		}
		expectAccess(t, authorizerOf(objects), who, map[string]bool{
			"get pods in a": true, "update configmaps in system": true,
			"update configmaps in a": false, "delete pods in a": false, "get nodes": false,
		})
	}
}

func TestWhichAccountIsTheManagers(t *testing.T) {
	two := account("name: operator") + account("name: hook") + boundAccount("ops", "operator") + boundAccount("ops", "hook")
	for name, test := range map[string]struct{ text, want string }{
		"the only one bound":      {boundAccount("system", "default"), "system/default"},
		"rendered by kustomize":   {account("name: w-controller-manager, namespace: w") + boundAccount("w", "w-controller-manager") + boundAccount("w", "other"), "w/w-controller-manager"},
		"declared, not a guest":   {account("name: operator") + boundAccount("ops", "operator") + boundAccount("monitoring", "prometheus"), "ops/operator"},
		"the one that runs":       {two + deployment("operator", "main"), "ops/operator"},
		"the one that manages":    {two + deployment("hook", "main") + deployment("operator", "manager"), "ops/operator"},
		"annotated":               {two + deployment("hook", "manager") + account("name: operator, annotations: {ctrlsim.dev/manager: 'true'}"), "ops/operator"},
		"with no namespace":       {binding("RoleBinding", "name: b", "ClusterRole", "view", "kind: ServiceAccount, name: operator"), "default/operator"},
		"bound as a user":         {binding("ClusterRoleBinding", "name: b", "ClusterRole", "view", "kind: User, name: 'system:serviceaccount:ops:operator'"), "ops/operator"},
		"bound through its group": {account("name: a, namespace: ops") + binding("ClusterRoleBinding", "name: b", "ClusterRole", "view", "kind: Group, name: 'system:serviceaccounts:ops'"), "ops/a"},
	} {
		if got, _, err := load(map[string]string{"all.yaml": test.text}); err != nil || got.String() != test.want {
			t.Errorf("%s: got %s and %v, want %s", name, got, err, test.want)
		}
	}
}

func TestBadRBACIsNamed(t *testing.T) {
	alone := func(text string) map[string]string { return map[string]string{"all.yaml": text} }
	patched := kubebuilder()
	maps.Copy(patched, map[string]string{"kustomization.yaml": patched["kustomization.yaml"] + "patches:\n- path: fewer.yaml\n"})
	for want, files := range map[string]map[string]string{
		"holds no roles or bindings":                            alone(account("name: a")),
		"so its roles grant nothing":                            alone(role("ClusterRole", "name: r", "pods", "get")),
		"the manager's (ops/a, ops/b): add":                     alone(boundAccount("ops", "b") + boundAccount("ops", "a")),
		"names the manager's ServiceAccount default/operator":   alone(deployment("operator", "manager") + boundAccount("ops", "hook")),
		`all.yaml:1: Role "r": strict decoding error: unknown`:  alone(policy("Role", "name: r", "rules: [{resourceName: [a]}]")),
		`all.yaml:1: unknown kind "Rolebinding" (did you mean`:  alone(policy("Rolebinding", "name: r", "")),
		"serves only rbac.authorization.k8s.io/v1":              alone(strings.Replace(boundAccount("a", "b"), "/v1", "/v1beta1", 1)),
		`all.yaml:3: ClusterRoleBinding "a" differs from the`:   alone(boundAccount("ops", "a") + strings.Replace(boundAccount("ops", "a"), "view", "edit", 1)),
		"patches may change these roles, and ctrlsim does not ": patched,
	} {
		if _, _, err := load(files); !errors.Is(err, input.ErrBad) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
