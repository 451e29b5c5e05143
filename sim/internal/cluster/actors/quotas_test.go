package actors_test

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/actors"
)

func TestAFailedWriteStaysChargedUntilTheNextRound(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		const used = "{.status.used.configmaps}"
		c.create("ResourceQuota cap", "spec: {hard: {configmaps: 5}}")
		c.wait(time.Millisecond)
		c.create("ConfigMap a", "")
		if c.try("create", "ConfigMap a", "", "") == nil {
			t.Fatal("the name was free")
		}
		c.wait(4 * time.Minute)
		c.expect("ResourceQuota cap", used, "2")
		c.settle()
		c.expect("ResourceQuota cap", used, "1")
		c.remove("ConfigMap a", "")
		c.wait(time.Second)
		c.expect("ResourceQuota cap", used, "0")
	})
}

func TestAWorkloadGrowsOnceItsQuotaDoes(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("ResourceQuota cap", "spec: {hard: {pods: 2}}")
		c.create("Deployment web", workload("replicas: 3"))
		c.wait(time.Minute)
		c.expect("Pod", phase, "Running", "Running")
		c.patch("ResourceQuota cap", "spec: {hard: {pods: 3}}")
		c.settle()
		c.expect("ResourceQuota cap", "{.status.used.pods} of {.status.hard.pods}", "3 of 3")
	})
}

func TestAPartOfViewReachesAdmin(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		const rule = `{.rules[?(@.apiGroups[0]=="shop.example.com")].resources[0]}`
		c.create("ClusterRole reader", `metadata: {labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}, rules: [{apiGroups: [shop.example.com], resources: [orders], verbs: [get]}]`)
		c.settle()
		c.expect("ClusterRole admin", rule, "orders")
		c.remove("ClusterRole reader", "")
		c.settle()
		c.expect("ClusterRole admin", rule, "")
	})
}

func TestATokenSecretLastsAsLongAsItsAccount(t *testing.T) {
	simulate(t, map[string]actors.Settings{"rootCertificates": {Named: true}}, func(c *cluster) {
		of := func(account string) string {
			return "type: kubernetes.io/service-account-token, metadata: {annotations: {kubernetes.io/service-account.name: " + account + "}}"
		}
		c.create("Namespace shop", "")
		c.create("ServiceAccount shop/clerk", "")
		c.create("Secret shop/key", of("clerk"))
		c.create("Secret shop/stray", of("nobody"))
		c.settle()
		c.expect("Secret shop/", "{.metadata.name}", "key")
		root := c.read("ConfigMap shop/kube-root-ca.crt", `{.data.ca\.crt}`)
		if len(root) != 1 || !strings.HasPrefix(root[0], "-----BEGIN CERTIFICATE") {
			t.Fatalf("the root certificate is %q", root)
		}
		c.expect("Secret shop/key", `{.data.ca\.crt}`, base64.StdEncoding.EncodeToString([]byte(root[0])))
		c.remove("ConfigMap shop/kube-root-ca.crt", "")
		c.remove("ServiceAccount shop/clerk", "")
		c.settle()
		c.expect("Secret shop/", "{.metadata.name}")
		c.expect("ConfigMap shop/kube-root-ca.crt", `{.data.ca\.crt}`, root...)
	})
}
