//go:build envtest

package conformance

import (
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver/builtin"
)

func init() {
	const (
		rbacAPI = "/apis/rbac.authorization.k8s.io/v1"
		account = "system:serviceaccount:$ns:manager"
	)
	bind := func(c *pair, kind, role, subject string) {
		c.do(201, "POST", rbacAPI+"/namespaces/$ns/rolebindings", "{metadata: {name: "+role+"}, roleRef: {kind: "+kind+", name: "+role+"}, subjects: ["+subject+"]}")
	}
	add("roles: the Forbidden text names the user, the verb and the scope", func(c *pair) {
		for _, path := range []string{pods, pods + "/a", pods + "/a/status", deployments + "/a/scale", "/api/v1/nodes", "/api/v1/secrets", widgets} {
			c.do(403, "GET", path, "", as(account))
		}
		c.do(403, "POST", configMaps, "{metadata: {name: a}}", as(account))
		c.do(403, "DELETE", configMaps, "", as(account))
	})
	add("roles: the Forbidden text names bound roles that are absent", func(c *pair) {
		bind(c, "Role", "lost", "{kind: ServiceAccount, name: manager}")
		c.eventually(403, "GET", configMaps, "", as(account))
		bind(c, "ClusterRole", "mislaid", "{kind: Group, name: 'system:serviceaccounts:$ns'}")
		c.do(200, "DELETE", rbacAPI+"/namespaces/$ns/rolebindings/lost", "")
		c.eventually(403, "GET", configMaps, "", as(account))
	})
	add("roles: a rule covers its names and subresources alone", func(c *pair) {
		c.do(201, "POST", rbacAPI+"/namespaces/$ns/roles", `{metadata: {name: narrow}, rules: [
		  {apiGroups: [""], resources: [configmaps], resourceNames: [a], verbs: [get, list, create]},
		  {apiGroups: [apps], resources: ["*/scale"], verbs: ["*"]}]}`)
		bind(c, "Role", "narrow", "{kind: ServiceAccount, name: manager}")
		c.eventually(404, "GET", configMaps+"/a", "", as(account))
		c.do(403, "GET", configMaps+"/b", "", as(account))
		c.do(403, "GET", configMaps, "", as(account))
		c.do(200, "GET", configMaps+"?fieldSelector=metadata.name%3Da", "", as(account))
		c.do(403, "POST", configMaps, "{metadata: {name: a}}", as(account))
		c.do(404, "GET", deployments+"/a/scale", "", as(account))
		c.do(403, "GET", deployments+"/a", "", as(account))
		c.do(403, "GET", "/api/v1/namespaces/default/configmaps/a", "", as(account))
	})
	add("roles: a new cluster's roles allow what the real ones do", func(c *pair) {
		for _, obj := range builtin.Bootstrap() {
			if obj["kind"] != "ClusterRole" {
				continue
			}
			var ours, theirs rbacv1.ClusterRole
			if err := json.Unmarshal([]byte(text(obj)), &ours); err != nil {
				c.t.Fatal(err)
			}
			if err := json.Unmarshal(sendReal(request{method: "GET", path: rbacAPI + "/clusterroles/" + ours.Name}).body, &theirs); err != nil {
				c.t.Fatal(err)
			}
			if ours.AggregationRule == nil { // the others' rules come from a controller, and have a case of their own
				c.compare(ours.Name, fmt.Sprint(theirs.Rules), fmt.Sprint(ours.Rules))
			}
			c.compare(ours.Name, fmt.Sprint(theirs.Labels, theirs.Annotations, theirs.AggregationRule), fmt.Sprint(ours.Labels, ours.Annotations, ours.AggregationRule))
		}
	})
}
