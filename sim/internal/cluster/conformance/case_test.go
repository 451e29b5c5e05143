//go:build envtest

package conformance

import (
	"strings"
	"testing"
)

// Paths and heads of objects. $ns is the namespace of the case, and a part of
// the name of each object that has no namespace.
const (
	namespace   = "/api/v1/namespaces/$ns"
	configMaps  = namespace + "/configmaps"
	secrets     = namespace + "/secrets"
	pods        = namespace + "/pods"
	services    = namespace + "/services"
	deployments = "/apis/apps/v1/namespaces/$ns/deployments"
	leases      = "/apis/coordination.k8s.io/v1/namespaces/$ns/leases"
	widgets     = "/apis/test.ctrlsim.dev/v1/namespaces/$ns/widgets"
	notes       = "/apis/test.ctrlsim.dev/v1/namespaces/$ns/notes"
	regions     = "/apis/test.ctrlsim.dev/v1/regions"
	crds        = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"

	configMapKind = "apiVersion: v1, kind: ConfigMap"
	widgetKind    = "apiVersion: test.ctrlsim.dev/v1, kind: Widget"
	noteKind      = "apiVersion: test.ctrlsim.dev/v1, kind: Note"
	regionKind    = "apiVersion: test.ctrlsim.dev/v1, kind: Region"
)

// namedCase is one behavior, played on both servers.
type namedCase struct {
	name string
	play func(c *pair)
	// differs says why the servers disagree on this case. It is empty if they agree.
	differs string
	// apart marks a case that TestCases leaves to a test with more set-up.
	apart bool
}

// cases holds all named cases. Each file adds its own in init.
var cases []*namedCase

// add registers a case. The part of its name before the colon is its topic.
func add(name string, play func(c *pair)) *namedCase {
	added := &namedCase{name: name, play: play}
	cases = append(cases, added)
	return added
}

func TestCases(t *testing.T) {
	t.Parallel() // so that it follows the tests that run real controllers, which would act on all its objects
	for _, one := range cases {
		if !one.apart {
			t.Run(one.name, func(t *testing.T) {
				t.Parallel()
				one.run(t)
			})
		}
	}
}

func (n *namedCase) run(t *testing.T) {
	c := newPair(t)
	if n.play(c); len(c.differences) == 0 {
		c.finish()
	}
	switch found := len(c.differences) > 0; {
	case found && n.differs == "":
		t.Error(strings.Join(c.differences, "\n"))
	case !found && n.differs != "":
		t.Error("the servers agree now, so this is no longer a difference to list")
	case found:
		t.Log(strings.Join(c.differences, "\n"))
	}
}
