package actors

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/builtin"
)

// startClusterRoles writes into each aggregated ClusterRole the rules of the roles that it selects.
func startClusterRoles(a *actor) {
	// roles is nil until one changes, as most runs change none.
	var roles map[string]*rbacv1.ClusterRole
	q := newQueue(a, func(n name) error {
		role := roles[n.name]
		if role == nil || role.AggregationRule == nil {
			return nil
		}
		if rules := builtin.AggregatedRules(role, slices.Collect(maps.Values(roles))); !same(rules, role.Rules) {
			return a.applyRules(role.Name, rules)
		}
		return nil
	})
	a.on(clusterRoleKind, func(change apiserver.Change) {
		part := changed(change).GetName()
		if roles == nil {
			if change.Old == nil && builtin.IsBootstrapRole(part) && change.New["rules"] != nil {
				return // a new cluster's own roles are announced like any other, and need nothing
			}
			roles = map[string]*rbacv1.ClusterRole{}
			for _, stored := range a.cluster.List(clusterRoleKind.GroupResource(), "") {
				role := apiserver.Typed[rbacv1.ClusterRole](stored)
				roles[role.Name] = role
			}
		}
		if roles[part] = apiserver.Typed[rbacv1.ClusterRole](change.New); change.New == nil {
			delete(roles, part)
		}
		for _, whole := range slices.Sorted(maps.Keys(roles)) {
			if rule := roles[whole].AggregationRule; rule != nil && (whole == part || gathers(rule, change.Old) || gathers(rule, change.New)) {
				q.add(name{name: whole})
			}
		}
	})
}

func gathers(rule *rbacv1.AggregationRule, role apiserver.Object) bool {
	return role != nil && slices.ContainsFunc(rule.ClusterRoleSelectors, func(selector metav1.LabelSelector) bool {
		return compile(&selector).Matches(labels.Set((&unstructured.Unstructured{Object: role}).GetLabels()))
	})
}

// applyRules takes the rules from whoever owns them, as the real controller does.
func (a *actor) applyRules(role string, rules []rbacv1.PolicyRule) error {
	applied := map[string]any{"apiVersion": rbacv1.SchemeGroupVersion.String(), "kind": clusterRoleKind.Kind, "metadata": map[string]any{"name": role}}
	if len(rules) > 0 {
		applied["rules"] = rules
	}
	body, err := json.Marshal(applied)
	if err != nil {
		return err
	}
	return a.cluster.Serve(a.name, &apiserver.Request{
		User: apiserver.Admin, Verb: "patch", Resource: rbacv1.SchemeGroupVersion.WithResource(clusterRoleKind.Resource), Name: role, Body: body,
		Query:  url.Values{"fieldManager": {"clusterrole-aggregation-controller"}, "force": {"true"}},
		Header: http.Header{"Content-Type": {string(types.ApplyYAMLPatchType)}, "User-Agent": {a.userAgent()}},
	}).Err
}
