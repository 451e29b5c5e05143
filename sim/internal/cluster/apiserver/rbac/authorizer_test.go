package rbac

import (
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/builtin"
	"github.com/ctrlsim/ctrlsim/sim/internal/manifest"
)

var operator = types.NamespacedName{Namespace: "ops", Name: "operator"}

const operatorSubject = "kind: ServiceAccount, namespace: ops, name: operator"

func groupKind(obj map[string]any) schema.GroupKind {
	return (&unstructured.Unstructured{Object: obj}).GroupVersionKind().GroupKind()
}

func authorizerOf(objects []map[string]any) *Authorizer {
	a := New()
	for _, obj := range append(builtin.Bootstrap(), objects...) {
		a.Observe(groupKind(obj), nil, obj)
	}
	return a
}

func parse(t *testing.T, text string) []map[string]any {
	t.Helper()
	docs, err := manifest.Read("rbac.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var objects []map[string]any
	for _, doc := range docs {
		objects = append(objects, doc.Object)
	}
	return objects
}

// request reads "verb resource.group in namespace" or "verb /path".
func request(who types.NamespacedName, text string) authorizer.AttributesRecord {
	words := append(strings.Fields(text), "", "")
	resource := schema.ParseGroupResource(words[1])
	return authorizer.AttributesRecord{
		User: &user.DefaultInfo{
			Name:   serviceaccount.MakeUsername(who.Namespace, who.Name),
			Groups: append(serviceaccount.MakeGroupNames(who.Namespace), user.AllAuthenticated),
		},
		Verb: words[0], APIGroup: resource.Group, Resource: resource.Resource, Namespace: words[3],
		Path: words[1], ResourceRequest: !strings.HasPrefix(words[1], "/"),
	}
}

func expectAccess(t *testing.T, a *Authorizer, who types.NamespacedName, want map[string]bool) {
	t.Helper()
	for text, allowed := range want {
		if got, _ := a.Allows(request(who, text)); got != allowed {
			t.Errorf("%s: allowed is %t", text, got)
		}
	}
}

func TestWhatEveryoneMayDo(t *testing.T) {
	expectAccess(t, authorizerOf(nil), operator, map[string]bool{
		"get /apis/apps/v1": true, "create selfsubjectaccessreviews.authorization.k8s.io": true,
		"get /metrics": false, "create subjectaccessreviews.authorization.k8s.io": false, "get namespaces": false,
	})
	if ok, _ := New().Allows(authorizer.AttributesRecord{User: &user.DefaultInfo{Groups: []string{user.SystemPrivilegedGroup}}, Verb: "delete"}); !ok {
		t.Error("system:masters was refused")
	}
}

func TestAggregatedRolesFollowTheirParts(t *testing.T) {
	a := authorizerOf(parse(t, binding("RoleBinding", "name: b, namespace: a", "ClusterRole", "admin", operatorSubject)))
	before := map[string]bool{"list pods in a": true, "get secrets in a": true, "list pods in b": false, "list pods": false, "get widgets in a": false}
	expectAccess(t, a, operator, before)
	part := parse(t, role("ClusterRole", "name: widgets, labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}", "widgets", "get"))[0]
	a.Observe(groupKind(part), nil, part)
	expectAccess(t, a, operator, map[string]bool{"get widgets in a": true})
	a.Observe(groupKind(part), part, nil)
	expectAccess(t, a, operator, before)
}

func TestARoleThatAggregatesItselfGrantsOnlyItsParts(t *testing.T) {
	a := authorizerOf(parse(t, binding("ClusterRoleBinding", "name: b", "ClusterRole", "all", operatorSubject)+
		role("ClusterRole", "name: part, labels: {in: all}", "pods", "get")+
		policy("ClusterRole", "name: all, labels: {in: all}",
			"aggregationRule: {clusterRoleSelectors: [{matchLabels: {in: all}}]}, rules: [{apiGroups: [''], resources: [nodes], verbs: [get]}]")))
	expectAccess(t, a, operator, map[string]bool{"get pods": true, "get nodes": false})
}

func TestABindingCountsWhileItNamesTheUserAndARole(t *testing.T) {
	objects := parse(t, binding("RoleBinding", "name: b, namespace: a", "Role", "r", operatorSubject)+
		role("Role", "name: r, namespace: a", "pods", "get")+
		binding("RoleBinding", "name: b, namespace: a", "Role", "r", "kind: User, name: operator"))
	a := authorizerOf(objects[:1])
	if ok, reason := a.Allows(request(operator, "get pods in a")); ok || reason != `RBAC: role.rbac.authorization.k8s.io "r" not found` {
		t.Errorf("with no role: %t, %q", ok, reason)
	}
	a.Observe(groupKind(objects[1]), nil, objects[1])
	expectAccess(t, a, operator, map[string]bool{"get pods in a": true})
	a.Observe(groupKind(objects[0]), objects[0], objects[2])
	expectAccess(t, a, operator, map[string]bool{"get pods in a": false})
}

func TestAnAggregatedRoleGrantsWhatIsLeftOfItsOverwrittenRules(t *testing.T) {
	a, kind := New(), rbacv1.SchemeGroupVersion.WithKind("ClusterRole").GroupKind()
	rules := []any{map[string]any{"verbs": []any{"get"}, "nonResourceURLs": []any{"/a"}}}
	a.Observe(kind, nil, map[string]any{"metadata": map[string]any{"name": "part"}, "rules": rules})
	var old map[string]any
	for i, step := range []struct {
		rules []any
		want  int
	}{{nil, 1}, {rules, 1}, {nil, 0}, {rules, 1}} {
		whole := map[string]any{"metadata": map[string]any{"name": "whole"}, "aggregationRule": map[string]any{"clusterRoleSelectors": []any{map[string]any{}}}, "rules": step.rules}
		a.Observe(kind, old, whole)
		if got, _ := a.RoleRules(rbacv1.RoleRef{Kind: "ClusterRole", Name: "whole"}, ""); len(got) != step.want {
			t.Errorf("write %d: it grants %v", i, got)
		}
		old = whole
	}
}

func TestWhatWasAllowedOnceHoldsForNoOtherNameOrGroups(t *testing.T) {
	a := authorizerOf(parse(t, binding("ClusterRoleBinding", "name: b", "ClusterRole", "r", "kind: Group, name: readers")+
		policy("ClusterRole", "name: r", "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}, {apiGroups: [''], resources: [secrets], resourceNames: [own], verbs: [get]}]")))
	for _, asked := range []struct {
		group, resource, subresource, name string
		allowed                            bool
	}{
		{"readers", "pods", "", "p", true}, {"others", "pods", "", "p", false}, {"readers", "pods", "log", "p", false},
		{"readers", "secrets", "", "own", true}, {"readers", "secrets", "", "other", false},
	} {
		who := &user.DefaultInfo{Name: "u", Groups: []string{asked.group}}
		if got, _ := a.Allows(authorizer.AttributesRecord{
			User: who, Verb: "get", ResourceRequest: true, Resource: asked.resource, Subresource: asked.subresource, Name: asked.name,
		}); got != asked.allowed {
			t.Errorf("%+v: allowed is %t", asked, got)
		}
	}
}
