package actors

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/builtin"
)

// startClusterRoles writes into each aggregated ClusterRole the rules of the roles that it selects.
func startClusterRoles(a *actor) {
	// With its one key, a sync looks at all the roles, as a change to any may matter to each.
	q := newQueue(a, func(name) (err error) {
		var roles []*rbacv1.ClusterRole
		for _, stored := range a.cluster.List(clusterRoleKind.GroupResource(), "") {
			roles = append(roles, decode[rbacv1.ClusterRole](stored))
		}
		for _, role := range roles {
			if role.AggregationRule == nil {
				continue
			}
			if rules := builtin.AggregatedRules(role, roles); !same(rules, role.Rules) {
				err = errors.Join(err, a.applyRules(role.Name, rules))
			}
		}
		return err
	})
	seen := map[string]bool{}
	a.on(clusterRoleKind, func(change apiserver.Change) {
		role := changed(change).GetName()
		// A new cluster's own roles are announced like any other, and need nothing.
		settled := change.Old == nil && !seen[role] && builtin.IsBootstrapRole(role) && change.New["rules"] != nil
		if seen[role] = true; !settled {
			q.add(name{})
		}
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
