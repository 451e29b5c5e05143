//go:build patched && linux

package lockstep_test

import (
	"flag"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/gobuild"
	"github.com/ctrlsim/ctrlsim/internal/lockstep"
)

var operatorModule = flag.String("operator", "", "a module with a copy of testdata/operator, to test other versions than ours")

var discovery = map[string]string{
	"/api":    `{"kind":"APIVersions","versions":["v1"]}`,
	"/apis":   `{"kind":"APIGroupList","apiVersion":"v1"}`,
	"/api/v1": `{"kind":"APIResourceList","groupVersion":"v1","resources":[{"name":"configmaps","namespaced":true,"kind":"ConfigMap"}]}`,

	"/api/v1/configmaps": `{"kind":"ConfigMapList","apiVersion":"v1","metadata":{"resourceVersion":"1"}}`,
}

// cluster is a kernel with just enough of an API server for testdata/operator.
type cluster struct {
	*kernel
	config string
	watch  int64
}

func startOperator(t *testing.T, queue string) *cluster {
	if *operatorModule != "" && binaries["operator"] == "" {
		binary := must(gobuild.Build(t.Context(), gobuild.Request{Dir: *operatorModule}))
		same(t, len(binary.Lacks), 0)
		binaries["operator"] = binary.Path
	}
	c := &cluster{config: t.TempDir()}
	spec := specFor(t, "operator", queue)
	spec.Env, spec.Mounts = []string{"KUBE_FEATURE_WatchListClient=false"}, []lockstep.Mount{{Path: "/etc/config", Source: c.config}}
	c.kernel = start(t, spec)
	c.serve = func(m lockstep.Message) {
		target := must(url.Parse(m.URL))
		response := lockstep.Message{Kind: lockstep.Response, ID: m.ID, Status: 200, Header: map[string][]string{"Content-Type": {"application/json"}}}
		if response.More = target.Query().Has("watch"); response.More {
			c.watch = m.ID
		} else {
			response.Body = []byte(discovery[target.Path])
		}
		c.send(response)
	}
	same(t, fmt.Sprint(must(c.run(0).process.Controllers())), "[{configmap false false} {plain true true}]")
	same(t, fmt.Sprint(must(c.run(time.Minute).process.Controllers())), "[{configmap true false} {plain true true}]")
	return c
}

func (c *cluster) create(name string) {
	const event = `{"type":"ADDED","object":{"kind":"ConfigMap","apiVersion":"v1","metadata":{"namespace":"ns","name":%q,"resourceVersion":"2"}}}`
	c.send(lockstep.Message{Kind: lockstep.Data, ID: c.watch, Body: fmt.Appendf(nil, event, name)})
}

// observed runs for a while, and tells what a controller did in that time.
func (c *cluster) observed(d time.Duration, controller string) string {
	c.said = nil
	var told []string
	for _, m := range c.run(d).said {
		if e := m.Event; e != nil && e.Controller == controller {
			place, _, _ := strings.Cut(e.Panic, " ")
			parts := []string{e.Type, e.Namespace + "/" + e.Name, e.Cause, e.TriggerKind, e.TriggerName, e.Error, place, (e.Delay + e.RequeueAfter).String()}
			if e.Terminal {
				parts = append(parts, "for good")
			}
			told = append(told, strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" || part == "0s" || part == "/" }), " "))
		}
	}
	return strings.Join(told, "; ")
}

func bothQueues(t *testing.T, test func(*testing.T, *cluster)) {
	for _, queue := range []string{"priority", "classic"} {
		t.Run(queue, func(t *testing.T) { test(t, startOperator(t, queue)) })
	}
}

func TestOperatorsReconcilesAreObserved(t *testing.T) {
	const again = "; enqueue X backoff 5ms; reconcile-start X; reconcile-end X"
	bothQueues(t, func(t *testing.T, c *cluster) {
		for _, object := range []struct{ name, controller, want string }{
			{"fine", "configmap", ""},
			{"fails", "configmap", " not yet" + again},
			{"terminal", "configmap", " terminal error: never for good"},
			{"later", "configmap", " 1h0m0s; enqueue X requeue-after 1h0m0s"},
			{"panics", "configmap", " panic: oops main.act" + again},
		} {
			c.create(object.name)
			want := "enqueue X watch ConfigMap " + object.name + "; reconcile-start X; reconcile-end X" + object.want
			same(t, c.observed(time.Second, object.controller), strings.ReplaceAll(want, "X", "ns/"+object.name))
		}
		c.create("plain")
		same(t, c.observed(time.Second, "plain"), strings.ReplaceAll("enqueue X watch ConfigMap plain; reconcile-start X; enqueue X backoff 5ms; "+
			"reconcile-end X the item was put back with AddRateLimited; reconcile-start X; reconcile-end X", "X", "ns/plain"))

		put(c.config+"/key", "")
		c.send(lockstep.Message{Kind: lockstep.FilesChanged})
		same(t, c.observed(0, ""), "panic panic: in the webhook main.callWebhookOnChange.func1")

		if later := c.observed(24*time.Hour, "configmap"); !strings.Contains(later, "enqueue ns/fine resync ConfigMap fine") {
			t.Errorf("no resync in %s", later)
		}
		c.send(lockstep.Message{Kind: lockstep.Signal, Signal: int(syscall.SIGTERM)}).run(time.Minute)
		same(t, c.turn.Exit.Code, 0)
	})
}

func TestAnOperatorThatFailsWhileItStartsEnds(t *testing.T) {
	k := start(t, specFor(t, "operator", "no certificate")).run(time.Minute)
	if k.turn.Exit == nil || !strings.Contains(k.turn.Exit.Panic, "tls.crt") {
		t.Errorf("it ended with %+v", k.turn.Exit)
	}
}

func TestOperatorsProbeSparesWhatIsBusyOrWaiting(t *testing.T) {
	bothQueues(t, func(t *testing.T, c *cluster) {
		for _, name := range []string{"fine", "later", "sleeps"} {
			c.create(name)
		}
		c.run(time.Second).send(lockstep.Message{Kind: lockstep.Probe})
		same(t, c.observed(0, "configmap"), "enqueue ns/fine probe")
		same(t, c.observed(time.Minute, "configmap"), "reconcile-end ns/sleeps; reconcile-start ns/fine; reconcile-end ns/fine")
	})
}

func TestOperatorAnswersQuestions(t *testing.T) {
	bothQueues(t, func(t *testing.T, c *cluster) {
		c.create("sleeps")
		c.run(10*time.Second + 200*time.Millisecond)
		same(t, c.lastSaid().URL, "https://api.example/echo")
		stack := must(c.process.Stacks())[c.lastSaid().Reconcile]
		if !stack.Sleeping || len(stack.Frames) != 3 || !strings.HasPrefix(stack.Frames[1], "main.act (main.go:") {
			t.Errorf("the stack is %v", stack)
		}
		same(t, fmt.Sprint(must(c.process.Described())["visits_total"]), "[app name]")
		same(t, fmt.Sprint(must(c.process.Gather([]string{"visits_total"}))), "[{visits_total map[app:a name:sleeps] 1 true}]")
		total := func(name string) (sum float64) {
			for _, series := range must(c.process.Gather([]string{name})) {
				sum += series.Value
			}
			return sum
		}
		if busy := total("workqueue_unfinished_work_seconds"); busy < 9.7 || busy > 10.2 {
			t.Errorf("after 10.2 s of work the gauge says %v", busy)
		}
		c.run(time.Minute)
		same(t, total("workqueue_unfinished_work_seconds"), 0)
		same(t, total("controller_runtime_reconcile_time_seconds_sum"), 60)
	})
}

func TestOperatorsIdleQueuesCostNoExchanges(t *testing.T) {
	bothQueues(t, func(t *testing.T, c *cluster) {
		c.create("fine")
		c.run(time.Minute).steps = 0
		if c.run(time.Hour); c.steps > 20 {
			t.Errorf("an idle hour took %d steps", c.steps)
		}
	})
}

func TestAnOperatorRepeatsWhateverIsAsked(t *testing.T) {
	story := func(asks bool) *cluster {
		c := startOperator(t, "priority")
		for _, name := range []string{"fails", "plain", "sleeps", "later"} {
			if asks {
				must(c.process.Described())
				must(c.process.Stacks())
				must(c.process.Gather([]string{"dice", "visits_total"}))
			}
			c.create(name)
			c.run(0)
		}
		c.run(24 * time.Hour).process.Kill()
		return c
	}
	handlers := func(c *cluster) string { return c.output.String()[:200] }
	first := story(false)
	for i := range *runs {
		if next := story(i%2 == 0); !reflect.DeepEqual(next.said, first.said) || handlers(next) != handlers(first) {
			t.Fatalf("run %d differs; its handlers ran as\n%s\nand those of the first as\n%s", i, handlers(next), handlers(first))
		}
	}
}
