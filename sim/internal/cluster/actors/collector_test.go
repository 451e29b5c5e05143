package actors_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

const owners = "{.metadata.ownerReferences[*].name}"

func (c *cluster) reference(owner string, blocks bool) string {
	return c.read(owner, `{"{"}apiVersion: {.apiVersion}, kind: {.kind}, name: {.metadata.name}, uid: {.metadata.uid}, `)[0] + fmt.Sprintf("blockOwnerDeletion: %t}", blocks)
}

func (c *cluster) ownedBy(owner string, blocks bool) string {
	return metadataWith(c.reference(owner, blocks))
}

func metadataWith(references ...string) string {
	return "metadata: {ownerReferences: [" + strings.Join(references, ", ") + "]}"
}

const (
	hold    = "metadata: {finalizers: [example.com/hold]}"
	release = "metadata: {finalizers: null}"
)

func ownerWithDependents(c *cluster) {
	c.create("ConfigMap parent", "")
	c.create("ConfigMap child", c.ownedBy("ConfigMap parent", true))
	c.create("ConfigMap grandchild", c.ownedBy("ConfigMap child", true))
}

func TestBackgroundDeletionCascades(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		ownerWithDependents(c)
		c.remove("ConfigMap parent", "")
		c.expectNames("ConfigMap", "child", "grandchild")
		c.settle()
		c.expectNames("ConfigMap")
	})
}

func TestForegroundDeletionWaitsForBlockersAlone(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		ownerWithDependents(c)
		c.create("ConfigMap aside", c.ownedBy("ConfigMap parent", false))
		c.patch("ConfigMap aside", hold)
		c.patch("ConfigMap grandchild", hold)
		c.remove("ConfigMap parent", "propagationPolicy: Foreground")
		c.settle()
		c.expect("ConfigMap", "{.metadata.deletionGracePeriodSeconds}", "0", "0", "0", "0")
		c.patch("ConfigMap grandchild", release)
		c.settle()
		c.expectNames("ConfigMap", "aside")
	})
}

func TestForegroundDeletionBreaksACycle(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		ownerWithDependents(c)
		c.patch("ConfigMap parent", c.ownedBy("ConfigMap grandchild", true))
		c.remove("ConfigMap parent", "propagationPolicy: Foreground")
		c.settle()
		c.expectNames("ConfigMap")
	})
}

func TestOrphansStay(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		ownerWithDependents(c)
		c.remove("ConfigMap parent", "propagationPolicy: Orphan")
		c.settle()
		c.expect("ConfigMap", "{.metadata.name}<"+owners, "child<", "grandchild<child")
	})
}

func TestOwnersThatAreNotThere(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		const stale = "{apiVersion: v1, kind: Secret, name: owner, uid: earlier}"
		c.create("Secret owner", "")
		c.create("Secret kube-system/far", "")
		c.create("ConfigMap stale", metadataWith(stale))
		c.create("ConfigMap shared", metadataWith(stale, c.reference("Namespace default", false)))
		c.create("ConfigMap across", c.ownedBy("Secret kube-system/far", false))
		c.create("ConfigMap unknown", metadataWith("{apiVersion: example.com/v1, kind: Widget, name: w, uid: w}"))
		c.create("ClusterRole above", c.ownedBy("Secret owner", false))
		c.settle()
		c.expect("ConfigMap", "{.metadata.name}<"+owners, "shared<default", "unknown<w")
		c.remove("Secret owner", "")
		c.settle()
		c.expect("ClusterRole above", owners, "owner")

		c.create("CustomResourceDefinition widgets.example.com", widgets)
		c.settle()
		c.expectNames("ConfigMap", "shared")
	})
}

const widgets = `spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}`

func TestDependentsGoWithTheirOwnersCRD(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("CustomResourceDefinition widgets.example.com", widgets)
		c.create("Widget w", "")
		c.create("ConfigMap child", c.ownedBy("Widget w", false))
		c.remove("CustomResourceDefinition widgets.example.com", "")
		c.settle()
		c.expectNames("ConfigMap")
	})
}

func TestNamespaceDeletion(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Namespace team", "")
		c.create("Pod team/slow", pod("annotations: {ctrlsim.dev/stop: never}", ""))
		c.create("Secret team/plain", "")
		c.create("ConfigMap team/held", hold)
		c.settle()
		c.remove("Namespace team", "")
		c.wait(30 * time.Second)
		c.expectNames("Secret team/", "plain")
		c.settle()
		c.expectNames("Secret team/")
		c.expectNames("ServiceAccount team/")
		c.expect("Namespace team", condition("NamespaceFinalizersRemaining", "message"),
			"Some content in the namespace has finalizers remaining: example.com/hold in 1 resource instances")
		c.patch("ConfigMap team/held", release)
		c.settle()
		c.expectNames("Namespace team")
	})
}

func TestEveryNamespaceKeepsItsDefaultAccount(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("Namespace team", "")
		c.remove("ServiceAccount default", "")
		c.settle()
		c.expectNames("ServiceAccount team/", "default")
		c.expectNames("ServiceAccount", "default")
	})
}

func TestAnOwnerOfAVersionThatIsNotServedIsNeverMissed(t *testing.T) {
	simulate(t, nil, func(c *cluster) {
		c.create("ConfigMap owner", "")
		uid := c.read("ConfigMap owner", "{.metadata.uid}")[0]
		for _, version := range []string{"v1", "v1beta1"} {
			c.create("Secret "+version, "metadata: {ownerReferences: [{apiVersion: "+version+", kind: ConfigMap, name: owner, uid: "+uid+"}]}")
		}
		c.settle()
		c.remove("ConfigMap owner", "")
		c.settle()
		c.expectNames("Secret", "v1beta1")
	})
}
