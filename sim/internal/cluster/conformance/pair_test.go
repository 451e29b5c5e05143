//go:build envtest

package conformance

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// side names one of the two servers.
type side int

const (
	realSide side = iota
	simulatedSide
)

// pair drives the real server and a simulated one of its own in step.
type pair struct {
	t         testing.TB
	ns        string
	simulated *apiserver.Server
	// onChange, if set, sees what the simulated server stores.
	onChange func(apiserver.Change)
	// loose leaves resourceVersions, managedFields and watch events out, for
	// cases in which controllers write too.
	loose bool
	// anyMessage leaves the text of errors and warnings out.
	anyMessage bool
	// everyWord compares the text of Invalid errors too.
	everyWord bool
	// ignored holds dotted paths that are left out of each object.
	ignored []string

	symbols     [2]symbols
	watches     []*watchPair
	written     []string
	differences []string
}

var namespacesUsed atomic.Int64

func newPair(t testing.TB) *pair {
	c := &pair{t: t, ns: fmt.Sprintf("case-%04d", namespacesUsed.Add(1))}
	var err error
	c.simulated, err = apiserver.New(apiserver.Options{
		CRDs:                   suite.crds,
		EnforceOwnerReferences: true,
		OnChange: func(_ context.Context, change apiserver.Change) {
			if c.onChange != nil {
				c.onChange(change)
			}
		},
		Webhook: func(ctx context.Context, call apiserver.WebhookCall) (int, []byte, error) {
			reply := httptest.NewRecorder()
			webhooks(simulatedSide).ServeHTTP(reply, request{method: "POST", path: call.Path, body: call.Body}.http("").WithContext(ctx))
			return reply.Code, reply.Body.Bytes(), nil
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	c.do(201, "POST", "/api/v1/namespaces", "{metadata: {name: $ns}}")
	return c
}

// option changes a request before it is sent.
type option func(*request)

func header(name string, values ...string) option {
	return func(r *request) { r.header[name] = values }
}

// as impersonates a user.
func as(user string) option { return header("Impersonate-User", user) }

// raw sends text as the body, as it is.
func raw(text string) option { return func(r *request) { r.body = []byte(text) } }

var patchTypes = map[string]string{
	"JSONPATCH": "application/json-patch+json",
	"MERGE":     "application/merge-patch+json",
	"STRATEGIC": "application/strategic-merge-patch+json",
	"APPLY":     "application/apply-patch+yaml",
}

// do sends a request to both servers and compares their answers. The method may
// be one of patchTypes, and the body is YAML. The real server must answer with
// the status want, so that a mistyped case cannot pass by failing on both; 0
// takes any. It returns the real server's answer, with symbols in place of
// what differs between servers. Those may be used in later requests.
func (c *pair) do(want int, method, path, body string, options ...option) *reply {
	c.t.Helper()
	return c.exchange(false, want, method, path, body, options)
}

// eventually is do for what the real server learns from a cache or a
// controller: it asks that one again until the two agree.
func (c *pair) eventually(want int, method, path, body string, options ...option) *reply {
	c.t.Helper()
	return c.exchange(true, want, method, path, body, options)
}

func (c *pair) exchange(retry bool, want int, method, path, body string, options []option) *reply {
	c.t.Helper()
	if method != "GET" {
		c.follow(path)
	}
	ours := c.read(simulatedSide, c.sendSimulated(c.prepare(simulatedSide, method, path, body, options)))
	var theirs *reply
	known := c.symbols[realSide]
	soon(func() bool {
		c.symbols[realSide] = slices.Clone(known)
		theirs = c.read(realSide, sendReal(c.prepare(realSide, method, path, body, options)))
		return !retry || theirs.status == want && difference(theirs.compared, ours.compared) == ""
	})
	if want != 0 && theirs.status != want {
		c.t.Fatalf("%s %s: the real server answers %d, not %d: %.2000s", method, path, theirs.status, want, theirs)
	}
	if method == "POST" && theirs.at("metadata.uid") != "" && !strings.Contains(path, "/namespaces/") {
		collection, _, _ := strings.Cut(path, "?")
		c.written = append(c.written, collection+"/"+theirs.at("metadata.name"))
	}
	c.compare(fmt.Sprintf("%s %s %.300s", method, path, body), theirs.compared, ours.compared)
	return theirs
}

func (c *pair) compare(what string, theirs, ours any) {
	if text := difference(theirs, ours); text != "" {
		c.differences = append(c.differences, what+"\n"+text)
	}
}

func (c *pair) prepare(s side, method, path, body string, options []option) request {
	c.t.Helper()
	fill := func(text string) string {
		return c.symbols[s].restore(suite.hooks.Replace(strings.ReplaceAll(text, "$ns", c.ns)))
	}
	r := request{method: method, path: fill(path), header: http.Header{}}
	if patchType, ok := patchTypes[method]; ok {
		r.method = "PATCH"
		r.header.Set("Content-Type", patchType)
	}
	if body != "" {
		// Symbols are restored in JSON, where they stay strings.
		data, err := yaml.YAMLToJSONStrict([]byte(suite.hooks.Replace(body)))
		if err != nil {
			c.t.Fatalf("%v in %s", err, body)
		}
		r.body = []byte(fill(string(data)))
	}
	for _, change := range options {
		change(&r)
	}
	for name, values := range r.header {
		r.header[name] = strings.Split(fill(strings.Join(values, "\n")), "\n")
	}
	return r
}

func (c *pair) serve(r request, watcher func(apiserver.WatchEvent)) *apiserver.Response {
	parsed, err := apiserver.Parse(r.http(""))
	if err != nil {
		c.t.Fatal(err)
	}
	parsed.User, parsed.Watcher = apiserver.User{Name: "admin", Groups: apiserver.Admin.Groups}, watcher
	return c.simulated.Serve(context.Background(), parsed)
}

func (c *pair) sendSimulated(r request) answer {
	response := c.serve(r, nil)
	return answer{status: response.Status, header: response.Header, body: response.Body}
}

var namespacedCollection = regexp.MustCompile(`^/apis?/.*/namespaces/\$ns/[a-z]+`)

// follow watches the collection that a write goes to, from before the first write.
func (c *pair) follow(path string) {
	collection := namespacedCollection.FindString(path)
	if collection == "" || slices.Contains(c.written, collection) {
		return
	}
	if c.sendSimulated(c.prepare(simulatedSide, "GET", collection, "", nil)).status != http.StatusOK {
		return
	}
	c.written = append(c.written, collection)
	if !c.loose {
		c.watch(collection + "?watch=1&resourceVersion=0")
	}
	// No controller makes the account that each pod needs.
	if collection == pods {
		c.do(0, "POST", namespace+"/serviceaccounts", "{metadata: {name: default}}")
	}
}

// finish compares the events of all watches, and all that the case has stored.
func (c *pair) finish() {
	for _, w := range c.watches {
		w.compare()
	}
	for _, path := range c.written {
		c.do(0, "GET", path, "")
	}
}
