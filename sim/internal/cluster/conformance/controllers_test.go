//go:build envtest

package conformance

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/actors"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// controllerCases need a kube-controller-manager, which would disturb the other cases.
var controllerCases []*namedCase

// compared holds the actors that are held to the real controllers of these names.
var compared = map[string]string{
	"garbageCollector": "garbage-collector-controller", "namespaces": "namespace-controller", "serviceAccounts": "serviceaccount-controller",
	"disruptionBudgets": "disruption-controller", "statefulSets": "statefulset-controller", "replicaSets": "replicaset-controller",
	"deployments": "deployment-controller", "jobs": "job-controller",
	"resourceQuotas": "resourcequota-controller", "clusterRoles": "clusterrole-aggregation-controller",
}

func TestControllers(t *testing.T) {
	binary := filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kube-controller-manager")
	if _, err := os.Stat(binary); err != nil {
		// go test shows a passing package's output only with -v, so this goes to the terminal too.
		const loud = "NOT COMPARED: the garbage collector and the other actors, because KUBEBUILDER_ASSETS has no kube-controller-manager\n"
		_ = os.WriteFile("/dev/tty", []byte(loud), 0) // there may be no terminal
		if os.Getenv("CI") != "" {
			t.Fatal(loud) // nobody reads a terminal there
		}
		t.Skip(loud)
	}
	startControllerManager(t, binary)
	for _, one := range controllerCases {
		t.Run(one.name, func(t *testing.T) {
			t.Parallel()
			one.run(t)
		})
	}
}

func startControllerManager(t *testing.T, binary string) {
	user, err := suite.env.AddUser(envtest.User{Name: "controller-manager", Groups: apiserver.Admin.Groups}, nil)
	if err != nil {
		t.Fatal(err)
	}
	config, err := user.KubeConfig()
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(file, config, 0o600); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, name := range compared {
		names = append(names, name)
	}
	manager := exec.CommandContext(t.Context(), binary, "--kubeconfig", file, "--controllers", strings.Join(names, ","),
		"--leader-elect=false", "--secure-port=0", "--kube-api-qps=1000", "--kube-api-burst=1000")
	if err := manager.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = manager.Wait() }) // the test's context has killed it
}

// stage lets the actors work on a pair's simulated server, with no time between their steps.
type stage struct {
	*pair
	pending []func()
}

func (s *stage) Serve(_ string, r *apiserver.Request) *apiserver.Response {
	return s.simulated.Serve(context.Background(), r)
}

func (s *stage) Get(gr schema.GroupResource, namespace, name string) apiserver.Object {
	return s.simulated.Get(gr, namespace, name)
}

func (s *stage) List(gr schema.GroupResource, namespace string) []apiserver.Object {
	return s.simulated.List(gr, namespace)
}

func (s *stage) Kinds() []*catalog.Kind { return s.simulated.Kinds() }
func (s *stage) Unmodelled(what string) { s.t.Fatal(what) }

// After drops deadlines, which no case waits for.
func (s *stage) After(d time.Duration, fn func()) {
	if d < time.Minute {
		s.pending = append(s.pending, fn)
	}
}

// settles lets the actors finish, and waits until the real cluster shows the same at path.
func (s *stage) settles(want int, path string) *reply {
	s.t.Helper()
	for len(s.pending) > 0 {
		next := s.pending[0]
		s.pending = slices.Delete(s.pending, 0, 1)
		next()
	}
	return s.eventually(want, "GET", path, "")
}

func addControlled(name string, play func(s *stage)) {
	one := add("controllers: "+name, func(c *pair) {
		settings := map[string]actors.Settings{}
		for actor := range actors.Defaults() {
			settings[actor] = actors.Settings{Off: compared[actor] == ""}
		}
		s := &stage{pair: c}
		c.loose, c.onChange = true, actors.New(s, chance.Seed(1), settings).Observe
		// The actors have not seen the namespace made, so they are told by the account's going.
		c.sendSimulated(c.prepare(simulatedSide, "POST", namespace+"/serviceaccounts", "{metadata: {name: default}}", nil))
		c.sendSimulated(c.prepare(simulatedSide, "DELETE", namespace+"/serviceaccounts/default", "", nil))
		s.settles(200, namespace+"/serviceaccounts/default")
		play(s)
	})
	one.apart = true
	controllerCases = append(controllerCases, one)
}
