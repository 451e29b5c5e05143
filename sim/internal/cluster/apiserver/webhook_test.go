package apiserver

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/types"
)

// reviewing returns a webhook that allows or converts everything, after calling meanwhile.
func reviewing(meanwhile func(ctx context.Context)) func(context.Context, WebhookCall) (int, []byte, error) {
	return func(ctx context.Context, call WebhookCall) (int, []byte, error) {
		var review struct {
			Request struct {
				UID, DesiredAPIVersion string
				Objects                []Object
			}
		}
		if err := json.Unmarshal(call.Body, &review); err != nil {
			return 0, nil, err
		}
		meanwhile(ctx)
		for _, obj := range review.Request.Objects {
			obj["apiVersion"] = review.Request.DesiredAPIVersion
		}
		return 200, toJSON(Object{"response": Object{
			"uid": review.Request.UID, "allowed": true, "convertedObjects": review.Request.Objects, "result": Object{"status": "Success"},
		}}), nil
	}
}

func (c *cluster) guardConfigMaps(operation string) {
	c.must(201, "POST", "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", `{metadata: {name: guard}, webhooks: [{
		name: guard.ctrlsim.dev, sideEffects: None, admissionReviewVersions: [v1], timeoutSeconds: 3,
		clientConfig: {service: {namespace: system, name: hooks, path: /guard}},
		rules: [{apiGroups: [''], apiVersions: [v1], resources: [configmaps], operations: [`+operation+`]}]}]}`)
}

// once runs fn at the first call only, and not in the calls that fn itself leads to.
func once(fn func()) func(context.Context) {
	return func(context.Context) {
		if run := fn; run != nil {
			fn = nil
			run()
		}
	}
}

func TestWriteThatIsOvertakenDuringAWebhook(t *testing.T) {
	for name, tc := range map[string]struct {
		operation string
		slow      [3]string
		fast      [3]string
		status    int
		stored    string
	}{
		"a patch is made again": {"UPDATE", [3]string{"MERGE", "/c", "{data: {slow: a}}"}, [3]string{"MERGE", "/c", "{data: {fast: a}}"}, 200, "map[fast:a slow:a]"},
		"an update conflicts":   {"UPDATE", [3]string{"PUT", "/c", ""}, [3]string{"MERGE", "/c", "{data: {fast: a}}"}, 409, "map[fast:a]"},
		"a patch finds nothing": {"UPDATE", [3]string{"MERGE", "/c", "{data: {slow: a}}"}, [3]string{"DELETE", "/c", ""}, 404, ""},
		"a deletion is held up": {"DELETE", [3]string{"DELETE", "/c", ""}, [3]string{"MERGE", "/c", "{metadata: {finalizers: [a.b/c]}, data: {fast: a}}"}, 200, "map[fast:a]"},
		"a name is taken":       {"CREATE", [3]string{"POST", "", "{metadata: {name: c}}"}, [3]string{"POST", "", "{metadata: {name: c}, data: {fast: a}}"}, 409, "map[fast:a]"},
	} {
		t.Run(name, func(t *testing.T) {
			var c *cluster
			c = newCluster(t, Options{Webhook: reviewing(once(func() {
				equal(t, "the fast write", c.do(tc.fast[0], configMaps+tc.fast[1], tc.fast[2]).Err, nil)
			}))})
			if tc.operation != "CREATE" {
				made := c.must(201, "POST", configMaps, "{metadata: {name: c}}")
				if made["data"] = (Object{"slow": "a"}); tc.slow[0] == "PUT" {
					tc.slow[2] = string(toJSON(made))
				}
			}
			c.guardConfigMaps(tc.operation)
			c.must(tc.status, tc.slow[0], configMaps+tc.slow[1], tc.slow[2])
			equal(t, "stored", at(c.do("GET", configMaps+"/c", "").Object, "data"), tc.stored)
		})
	}
}

func TestWebhookTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t, Options{Webhook: reviewing(func(ctx context.Context) { <-ctx.Done() })})
		c.guardConfigMaps("CREATE")
		began := time.Now()
		message := at(c.must(500, "POST", configMaps, "{metadata: {name: c}}"), "message")
		equal(t, "waited", time.Since(began), 3*time.Second)
		equal(t, message, strings.HasSuffix(message, "context deadline exceeded"), true)
	})
}

func TestWebhookWithoutAManagerIsUnmodelled(t *testing.T) {
	c := newCluster(t, Options{})
	c.guardConfigMaps("CREATE")
	equal(t, "refusal", c.do("POST", configMaps, "{metadata: {name: c}}").Unmodelled, "the webhook at /guard, which no manager serves")
}

func TestWatchMissesNothingWhileAWebhookConvertsItsList(t *testing.T) {
	crd := parseCRD(widgetDefinition + "  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: a, name: b}}}}")
	var c *cluster
	c = newCluster(t, Options{
		CRDs:    []*apiextensionsv1.CustomResourceDefinition{crd},
		Webhook: reviewing(once(func() { c.must(201, "POST", widgets, "{"+widget+", metadata: {name: during}}") })),
	})
	c.must(201, "POST", widgets, "{"+widget+", metadata: {name: before}}")
	seen, _ := c.watch(strings.Replace(widgets, "v1", "v2", 1) + "?watch=1")
	c.must(201, "POST", widgets, "{"+widget+", metadata: {name: after}}")
	equal(t, "events", *seen, "[ADDED before ADDED during ADDED after]")
}

func TestAWebhookCallSaysWhereTheWebhookIs(t *testing.T) {
	type config = admissionregistrationv1.WebhookClientConfig
	type service = admissionregistrationv1.ServiceReference
	named := &types.NamespacedName{Namespace: "system", Name: "hooks"}
	for _, tt := range []struct {
		config config
		want   WebhookCall
	}{
		{config{Service: &service{Namespace: "system", Name: "hooks"}, CABundle: []byte("ca")}, WebhookCall{Service: named, Port: 443, Path: "/", CABundle: []byte("ca")}},
		{config{Service: &service{Namespace: "system", Name: "hooks", Port: new(int32(9443)), Path: new("/a")}}, WebhookCall{Service: named, Port: 9443, Path: "/a"}},
		{config{URL: new("https://hooks.example")}, WebhookCall{URL: "https://hooks.example", Port: 443, Path: "/"}},
		{config{URL: new("https://hooks.example:8443/b")}, WebhookCall{URL: "https://hooks.example:8443/b", Port: 8443, Path: "/b"}},
	} {
		if got := callTo(tt.config); !reflect.DeepEqual(got, tt.want) {
			t.Errorf("got %+v, want %+v", got, tt.want)
		}
	}
}
