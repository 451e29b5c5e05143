package apiserver

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

func TestQuickTrackingAgreesWithTheFieldManager(t *testing.T) {
	const deployments = "/apis/apps/v1/namespaces/default/deployments"
	metadata := []string{
		"{metadata: {labels: {a: x}}}", "{metadata: {labels: {a: z, b: z}}}", "{metadata: {labels: null}}",
		"{metadata: {finalizers: [a.b/c]}}", "{metadata: {finalizers: [a.b/d, a.b/c]}}", "{metadata: {finalizers: null}}",
		"{metadata: {ownerReferences: [{apiVersion: v1, kind: Pod, name: p, uid: u}]}}", "{metadata: {managedFields: null}}",
		"{metadata: {ownerReferences: [{apiVersion: v1, kind: Pod, name: p, uid: a-1}]}}",
		"{metadata: {ownerReferences: [{apiVersion: v1, kind: Pod, name: p, uid: b-2}]}}",
	}
	kinds := []struct {
		path, head, rest string
		patches          []string
	}{
		{widgets, widget, "spec: {size: 1}", append([]string{
			"{spec: {size: 2}}", "{spec: null}", "{spec: {tags: {a: x}}}", "{spec: {tags: {}}}", "{spec: {tags: {a: null, b: x}}}",
			"{spec: {ports: [{name: a, port: 1}]}}", "{spec: {ports: [{name: b}, {name: a, port: 2}]}}", "{spec: {ports: []}}",
			"{spec: {ports: [{name: b, port: 1}]}}", "{spec: {ports: [{name: c, port: 1}]}}",
			"{status: {phase: a}}", "{status: {phase: b, seen: 1}, spec: {size: 3}}", "{status: null}",
		}, metadata...)},
		{deployments, "apiVersion: apps/v1, kind: Deployment", "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}", append([]string{
			"{spec: {replicas: 2}}", "{spec: {template: {spec: {containers: [{name: c, image: j, args: [a], ports: [{containerPort: 1}]}]}}}}",
			"{spec: {template: {spec: {containers: [{name: d, image: i}], nodeSelector: {a: b}}}}}",
			"{status: {replicas: 1}}", "{status: {conditions: [{type: A, status: 'True'}]}}", "{status: null}",
			// Texts that are no keys, in each way in which they can be equal.
			"{status: {conditions: [{type: A, status: 'True', reason: r, message: r}]}}", "{status: {conditions: [{type: A, status: 'True', reason: r, message: s}]}}",
			"{status: {conditions: [{type: A, status: 'True', reason: s, message: r}]}}", "{status: {conditions: [{type: B, status: 'True', reason: s, message: s}]}}",
		}, metadata...)},
	}
	var quick int
	synctest.Test(t, func(*testing.T) {
		rapid.Check(noDeadline{t}, func(rt *rapid.T) {
			c, kind := newCluster(t, Options{}), rapid.SampledFrom(kinds).Draw(rt, "kind")
			owners := rapid.SampledFrom([]string{"[]", "[{apiVersion: v1, kind: Pod, name: p, uid: a-1}]", "[{apiVersion: v1, kind: Pod, name: p, uid: c-3}]"}).Draw(rt, "owners")
			whole := "{" + kind.head + ", metadata: {name: x, ownerReferences: " + owners + "}, " + kind.rest + "}"
			if rapid.Bool().Draw(rt, "applied") {
				c.must(201, "APPLY", kind.path+"/x?fieldManager=a", whole)
			} else {
				c.must(201, "POST", kind.path+"?fieldManager=a", whole)
			}
			for range 8 {
				time.Sleep(time.Duration(rapid.IntRange(0, 1).Draw(rt, "seconds")) * time.Second)
				path := kind.path + "/x" + rapid.SampledFrom([]string{"", "/status"}).Draw(rt, "subresource")
				manager, patch := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(rt, "manager"), rapid.SampledFrom(kind.patches).Draw(rt, "patch")

				p := c.newPipeline(call{ctx: context.Background(), Request: c.request("MERGE", path, patch), manager: manager})
				p.kind = c.store.served(p.Resource)
				p.body = p.kind
				data, _ := p.decoder.mergePatched(p.storer.stored())
				for _, old := range []*entry{p.storer.stored(), nil} {
					obj, _, _ := p.kind.model.decode(data)
					if old == nil {
						obj.SetManagedFields(nil)
					}
					full := deepCopy(obj)
					if p.fields.trackQuickly(obj, old) {
						quick++
						equal(t, "error", p.fields.trackFully(full, old), nil)
						if got, want := toJSON(obj.GetManagedFields()), toJSON(full.GetManagedFields()); string(got) != string(want) {
							rt.Fatalf("got  %s\nwant %s", got, want)
						}
					}
				}
				c.must(200, "MERGE", fmt.Sprintf("%s?fieldManager=%s", path, manager), patch)
			}
		})
	})
	if quick == 0 {
		t.Error("no write was tracked quickly")
	}
}

// noDeadline hides from rapid a method that may not be called in a bubble.
type noDeadline struct{ rapid.TB }

func TestAShapeKeepsOfAListItsKeysAndWhatIsEqual(t *testing.T) {
	keys := builtinResourceTypes()[pods].storage.listKeys()
	shapeOf := func(change [4]string) string {
		s := &shape{keys: keys}
		s.change([]any{Object{"type": change[0], "lastProbeTime": change[1], "message": "m"}}, []any{Object{"type": change[2], "lastProbeTime": change[3], "message": "n"}})
		return string(s.bytes)
	}
	for other, same := range map[[4]string]bool{{"A", "x", "A", "y"}: true, {"A", "x", "A", "x"}: false, {"B", "r", "B", "s"}: false} {
		equal(t, fmt.Sprint("the same shape for ", other), shapeOf(other) == shapeOf([4]string{"A", "r", "A", "s"}), same)
	}
}

func TestTheChildrenOfDifferentOwnersShareAnOutcome(t *testing.T) {
	c := newCluster(t, Options{})
	var remembered []int
	ownerships.Clear()
	for _, uid := range []string{"a-1", "b-2"} {
		c.must(201, "POST", configMaps, "{metadata: {name: "+uid+", ownerReferences: [{apiVersion: v1, kind: Pod, name: p, uid: "+uid+"}]}}")
		patched := c.must(200, "MERGE", configMaps+"/"+uid, "{data: {a: b}}")
		if managers := fmt.Sprint(patched["metadata"].(Object)["managedFields"]); !strings.Contains(managers, `k:{"uid":"`+uid+`"}`) {
			t.Errorf("the child of %s has the managers %s", uid, managers)
		}
		remembered = append(remembered, ownerships.Len())
	}
	equal(t, "outcomes", fmt.Sprint(remembered), "[2 2]")
}
