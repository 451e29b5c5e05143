package explore_test

import (
	"bytes"
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/app"
	"github.com/ctrlsim/ctrlsim/sim"
	"github.com/ctrlsim/ctrlsim/test/explore/flaws"
)

var mendedRuns = flag.String("mended-runs", "16", "how many runs each mended controller is explored for")

// asCommand makes the test binary behave as ctrlsim.
const asCommand = "EXPLORE_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		app.Main(sim.System{Name: "flaws", Services: map[string]func() sim.Service{"store": func() sim.Service { return buckets{} }}, Setup: func(_ context.Context, mgr ctrl.Manager, env *sim.Env) error {
			var config struct {
				Controller string `json:"controller"`
				Flawed     bool   `json:"flawed"`
			}
			if err := env.Config(&config); err != nil {
				return err
			}
			return flaws.Add(mgr, config.Controller, config.Flawed)
		}})
	}
	os.Exit(m.Run())
}

// ctrlsim requires an exit code, and output that matches each pattern.
func ctrlsim(t *testing.T, code int, line string, patterns ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], strings.Fields(line+" --parallel 1")...)
	cmd.Env = append(os.Environ(), asCommand+"=1")
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("ctrlsim %s: %s, want %d:\n%s", line, cmd.ProcessState, code, out)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).Match(out) {
			t.Errorf("ctrlsim %s does not say %q:\n%s", line, pattern, out)
		}
	}
	t.Logf("ctrlsim %s\n%s", line, out)
	return out
}

type flaw struct{ name, params, fault, difference string }

var known = []flaw{
	{"restart", "controller=restart", "crash after call 1 of update ConfigMap shop", `missing rollout: Deployment default/shop\n  - .*restartedAt: set 2 times\n  \+ .*: set once`},
	{"set-up", "controller=set-up", "crash after call 1 of create Deployment shop", `missing call: cloud POST /databases/\*\n  - successful calls: 2\n  \+ successful calls: 1`},
	{"password", "controller=credential", "crash (of operator )?at ", `extra write: Secret default/shop\n  - data.password: set 2 times`},
	{"credential", "controller=credential --set issuer=cloud", "crash (of operator )?at ", `extra call: cloud POST /users/\*`},
	// Beside a program, four namespaces have the ConfigMap of the root certificate too.
	{"duplicate", "controller=duplicate", "the cache of ConfigMap .*is 5s behind", `leaked object: ConfigMap default/shop-\w+.*\n  - [15] at the end`},
	{"surplus", "controller=duplicate --set surplus=Remove", "the cache of ConfigMap .*is 5s behind", `duplicate object: ConfigMap\n  - 2 created, and at most 2 at a time`},
	{"finalizer", "controller=finalizer", "error 500 on call 1 of cloud DELETE", `missing call: cloud DELETE /buckets/\*`},
}

// check finds a flaw, and holds the scenario that is written to both twins.
func (f flaw) check(t *testing.T, scenario string) {
	explore, found := "explore testdata/scenarios/"+scenario+" --set "+f.params, filepath.Join(t.TempDir(), "found.yaml")
	ctrlsim(t, 1, explore+" --set flawed=true --runs 16 --out "+found, f.fault, f.difference)
	ctrlsim(t, 1, "run "+found, "FAIL: (missing|extra|leaked|duplicate)-")
	ctrlsim(t, 1, "run --set firstStamp=AtCreation "+found, "FAIL: (missing|extra|leaked|duplicate)-")
	ctrlsim(t, 0, "run --set flawed=false "+found)
	if out := ctrlsim(t, 0, explore+" --runs "+*mendedRuns); bytes.Contains(out, []byte("warning")) {
		t.Errorf("the mended twin draws a warning:\n%s", out)
	}
}

func TestFlawsAreFoundWithNoCheckWritten(t *testing.T) {
	for _, f := range known {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			f.check(t, "system.yaml")
		})
	}
}

func TestAnOldValueDoesNotPassASavedFind(t *testing.T) {
	for stamp, check := range map[string]string{
		"Hash": `missing-rollout-config-hash: "deploymentShopWithConfigHash >= 1"`,
		"Time": `missing-rollout-restarted-at: "deploymentShopTemplateChanges > at(deploymentShopTemplateChanges, duration('59.999s'))"`,
	} {
		t.Run(stamp, func(t *testing.T) {
			t.Parallel()
			found := filepath.Join(t.TempDir(), "found.yaml")
			out := ctrlsim(t, 1, "explore testdata/scenarios/rollout.yaml --faults crash --heal 2m --runs 16 --set flawed=true --set stamp="+stamp+" --out "+found,
				`missing rollout: Deployment default/shop\n.*\n.*: absent\nif the state marked \+ is correct too`)
			out = append(out, ctrlsim(t, 1, "run --set firstStamp=AtCreation "+found, "FAIL: missing-rollout-")...)
			if other := regexp.MustCompile(`(object|explain): .*(bystander|blog)`).Find(out); other != nil {
				t.Errorf("the failure names another object: %s", other)
			}
			ctrlsim(t, 0, "run --set flawed=false "+found)
			ctrlsim(t, 0, "run --set flawed=false --set firstStamp=AtCreation "+found)
			if stamp == "Time" {
				ctrlsim(t, 0, "run --set flawed=false --set stamp=Hash "+found)
			}
			saved, err := os.ReadFile(found)
			for _, want := range []string{check, "absent\napiVersion: ctrlsim.dev/v1alpha1\nkind: Scenario\nname: rollout\n", "namespace: default\n      name: shop\n"} {
				if !bytes.Contains(saved, []byte(want)) {
					t.Errorf("the file lacks %q (%v):\n%s", want, err, saved)
				}
			}
		})
	}
}

func TestNothingFoundSaysWhatWasNeverDone(t *testing.T) {
	t.Parallel()
	for scenario, want := range map[string]string{
		"idle.yaml":                              "nothing found.*\nthis scenario never creates any App, ",
		"ports.yaml":                             "nothing found.*\nthis scenario never updates or deletes any App, ",
		"rollout.yaml":                           "nothing found.*\nthis scenario never deletes any App, ",
		"system.yaml --set controller=finalizer": "nothing found.*\ngo on: ",
	} {
		ctrlsim(t, 0, "explore --faults crash --runs 1 testdata/scenarios/"+scenario, want, "go on: .* --parallel 1 ")
	}
}

// The workers meet only if one's call is held up, and the mended twin may give out its ports in any order.
func TestAnOrderOfWorkersIsFoundAndReplayed(t *testing.T) {
	t.Parallel()
	explore, found := "explore testdata/scenarios/ports.yaml --faults order", filepath.Join(t.TempDir(), "found.yaml")
	ctrlsim(t, 1, explore+" --set flawed=true --runs 40 --out "+found, `wrong value: App default/\w+\n  - status.port: "800\d"\n  \+ status.port: "800\d", which 2 then have`)
	ctrlsim(t, 1, "run "+found, "FAIL: wrong-value-port")
	ctrlsim(t, 0, "run --set flawed=false "+found)
	ctrlsim(t, 0, explore+" --runs "+*mendedRuns)
}

func TestEverySortOfFieldBecomesACheck(t *testing.T) {
	t.Parallel()
	ctrlsim(t, 1, "explore testdata/scenarios/system.yaml --set controller=announce --set flawed=true --faults crash --runs 8",
		`- status.conditions\[Ready\].status: "True"\n  \+ .*"False"`, `- status.flags.it's/ready: true`, `- status.ports\[\]: 443`,
		"FAIL: missing-write-ready-status, missing-write-ready, missing-write-ports\n")
}

func TestALeakShowsInAModel(t *testing.T) {
	t.Parallel()
	ctrlsim(t, 1, "explore testdata/scenarios/model.yaml --set controller=finalizer --set flawed=true --faults error --runs 8",
		`service state: store\n  - buckets: 1\n  \+ buckets: 2`)
}

func TestADifferenceCanBeIgnored(t *testing.T) {
	t.Parallel()
	const explore = "explore testdata/scenarios/system.yaml --set controller=finalizer --set flawed=true --faults error --runs 7"
	ctrlsim(t, 1, explore+" --ignore end-state:cloud.DEL", `pass --ignore end-state:cloud.DELETE\n`)
	ctrlsim(t, 0, explore+" --ignore end-state:cloud", "end-state:cloud: --ignore names it")
	ctrlsim(t, 0, explore+" --ignore end-state")
}
