package scenarios_test

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/ctrlsim/ctrlsim/scenarios/autoscaler"
	"github.com/ctrlsim/ctrlsim/scenarios/health"
	"github.com/ctrlsim/ctrlsim/sim"
)

func TestRolesGrantNoMoreThanIsUsed(t *testing.T) {
	t.Run("autoscaler", func(t *testing.T) { missEachGrant(t, autoscaler.System(), "default-deleted") })
	t.Run("health", func(t *testing.T) { missEachGrant(t, health.System(), "double-degradation") })
}

// missEachGrant takes each verb on each resource away in turn, and the scenario must miss it.
func missEachGrant(t *testing.T, system sim.System, scenario string) {
	roleFile := "rbac/" + system.Name + "/role.yaml"
	files := fstest.MapFS{}
	names, err := fs.Glob(system.RBAC, "rbac/*/*.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		data, err := fs.ReadFile(system.RBAC, name)
		if err != nil {
			t.Fatal(err)
		}
		files[name] = &fstest.MapFile{Data: data}
	}
	system.RBAC = files
	roles := splitRoles(t, string(files[roleFile].Data))

	for _, role := range roles {
		all := role.Rules
		for i, rule := range all {
			if role.Kind == "ClusterRole" && rule.ResourceNames == nil && rule.Resources[0] != "operatorstatuses" {
				t.Errorf("%s on %s is granted everywhere", rule.Verbs[0], rule.Resources[0])
			}
			// A cache lists only where the server cannot stream, and an Event is patched only if it repeats.
			if rule.Verbs[0] == "list" || (rule.Resources[0] == "events" && rule.Verbs[0] == "patch") {
				continue
			}
			role.Rules = slices.Delete(slices.Clone(all), i, i+1)
			files[roleFile].Data = joinRoles(t, roles)
			result := play(t, system, scenario)
			if !slices.ContainsFunc(result.Findings, func(f sim.Finding) bool { return f.Kind == "forbidden" }) {
				t.Errorf("nothing was forbidden without %s on %s", rule.Verbs[0], rule.Resources[0])
			}
		}
		role.Rules = all
	}
}

// splitRoles reads roles, and gives each verb on each resource a rule of its own.
func splitRoles(t *testing.T, text string) (roles []*rbacv1.Role) {
	for document := range strings.SplitSeq(strings.TrimPrefix(text, "---\n"), "---\n") {
		role := &rbacv1.Role{}
		if err := yaml.Unmarshal([]byte(document), role); err != nil {
			t.Fatal(err)
		}
		var single []rbacv1.PolicyRule
		for _, rule := range role.Rules {
			for _, resource := range rule.Resources {
				for _, verb := range rule.Verbs {
					single = append(single, rbacv1.PolicyRule{
						APIGroups: rule.APIGroups, Resources: []string{resource}, ResourceNames: rule.ResourceNames, Verbs: []string{verb},
					})
				}
			}
		}
		role.Rules = single
		roles = append(roles, role)
	}
	return roles
}

func joinRoles(t *testing.T, roles []*rbacv1.Role) (text []byte) {
	for _, role := range roles {
		document, err := yaml.Marshal(role)
		if err != nil {
			t.Fatal(err)
		}
		text = append(append(text, "---\n"...), document...)
	}
	return text
}
