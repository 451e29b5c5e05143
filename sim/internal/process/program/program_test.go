package program

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/gobuild"
	"github.com/ctrlsim/ctrlsim/internal/lockstep"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/process"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

// These tests start no binary: they hand a program the turns that one would take. test/programs runs real ones.

// bench is a host, and what its programs have told the run.
type bench struct {
	*Host
	events   []*trace.Event
	findings []trace.Finding
	exits    []error
}

func newBench() *bench {
	b, k := &bench{}, kernel.New(1, false)
	b.Host = NewHost(Config{
		Kernel: k, Network: network.New(k, nil), KeepLogs: true, Env: map[string]string{"A": "scenario", "B": "scenario"},
		Emit: func(e *trace.Event) { b.events = append(b.events, e) }, Report: func(f trace.Finding) { b.findings = append(b.findings, f) },
	})
	b.Cluster = oneService{}
	return b
}

func (b *bench) launch(life int, c *cri.Container) *Program {
	return b.Launch(scenario.Program{Name: "web", Args: []string{"--own"}, Env: map[string]string{"B": "program"}}, gobuild.Binary{}, process.Launch{
		Peer: b.Network.Join(network.PeerConfig{Actor: "web/0"}), Life: life, Container: c, Exited: func(err error) { b.exits = append(b.exits, err) },
	})
}

type oneService struct{ Cluster }

func (oneService) ExternalName(string, string) string { return "" }

func (oneService) Resolve(name, _ string) []netip.Addr {
	return map[string][]netip.Addr{"db.shop.svc": {netip.MustParseAddr("10.96.0.9")}}[name]
}

func TestAContainersProcessGetsItsArgumentsAndVariablesAndNoKubeconfig(t *testing.T) {
	b := newBench()
	spec := b.launch(1, &cri.Container{IP: "10.244.0.2", Command: []string{"/manager"}, Args: []string{"--pod"}, Env: []string{"A=pod", "C=pod"}}).spec
	env := slices.DeleteFunc(spec.Env, func(entry string) bool { return entry[1] != '=' && !strings.HasPrefix(entry, "KUBECONFIG") })
	if got, want := fmt.Sprint(spec.Args, env, spec.HostFiles), "[/manager --pod --own] [C=pod A=scenario B=program] false"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if first, again, second := b.launch(1, nil).spec, newBench().launch(1, nil).spec, b.launch(2, nil).spec; first.Seed != again.Seed || first.Seed == second.Seed {
		t.Errorf("a first life has the seeds %d and %d, and a second %d", first.Seed, again.Seed, second.Seed)
	}
}

func TestANameResolvesOnlyWhereItWouldInACluster(t *testing.T) {
	b := newBench()
	b.Network.Register("*.example.com", nil)
	for _, c := range []struct {
		name    string
		nodeDNS bool
		want    string
	}{
		{"db.shop.svc", false, "[10.96.0.9]"}, {"db.shop.svc", true, "[]"}, {"API.example.com.", true, "[198.19.0.1]"},
		{"api.example.com", false, "[198.19.0.1]"}, {"unlisted.example.org", false, "[]"}, {"localhost", true, "[127.0.0.1]"}, {"web-a", false, "[10.244.0.2]"},
	} {
		from := b.launch(1, &cri.Container{IP: "10.244.0.2", Hostname: "web-a", NodeDNS: c.nodeDNS})
		if got := fmt.Sprint(b.resolve(c.name, from)); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAnExitTellsItsLastWordsAndNoStack(t *testing.T) {
	b := newBench()
	p := b.launch(1, nil)
	p.take(lockstep.Turn{Output: []byte("starting\nno con")}, nil)
	p.take(lockstep.Turn{Output: []byte("fig\nmain.main\n\t/src/main.go:7\n\n"), Exit: &lockstep.Exit{Code: 3}}, nil)
	lines, _ := b.LastLines()
	if got, want := fmt.Sprintf("%q %q", b.exits, lines), `["exit code 3: no config"] ["web/0: starting" "web/0: no config"]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if first, second := len(b.TakeLogs()), len(b.TakeLogs()); first != 2 || second != 0 {
		t.Errorf("the trace took %d lines, and then %d", first, second)
	}
}

func TestErrorsAndSwallowedPanicsReachTheJudge(t *testing.T) {
	b := newBench()
	for life := range 2 {
		var turn lockstep.Turn
		for _, seen := range []*lockstep.Event{
			{Type: lockstep.EventReconcileStart, Reconcile: 1},
			{Type: lockstep.EventPanic, Error: "panic: nil map", Panic: "main.sync"},
			{Type: lockstep.EventReconcileEnd, Reconcile: 1, Error: "conflict"},
		} {
			turn.Messages = append(turn.Messages, lockstep.Message{Kind: lockstep.Observed, Event: seen})
		}
		b.launch(life+1, nil).take(turn, nil)
	}
	var got []string
	for _, e := range b.events {
		got = append(got, fmt.Sprint(e.Type, " ", e.Reconcile, " ", e.Outcome.Words()))
	}
	// Each process numbers its own reconciles from 1, and the run must tell them apart.
	want := []string{"reconcile-start 1 ok", "reconcile-end 1 error: conflict", "reconcile-start 2 ok", "reconcile-end 2 error: conflict"}
	if !slices.Equal(got, want) || len(b.findings) != 2 || !b.findings[0].Broken {
		t.Errorf("got %q and %+v", got, b.findings)
	}
}

func TestACrashDoesNotTakeBackWhatWasCounted(t *testing.T) {
	b := newBench()
	p, east := b.launch(1, nil), map[string]string{"zone": "east"}
	p.series = []lockstep.Series{{Name: "drops_total", Labels: east, Value: 2, Cumulative: true}, {Name: "drops_total", Value: 3, Cumulative: true}, {Name: "depth", Value: 7}}
	p.Kill()
	if got := fmt.Sprint(b.Metric("drops_total", nil), b.Metric("drops_total", east), b.Metric("depth", nil)); got != "5 2 0" {
		t.Errorf("all drops, those in the east, and the gauge are %s", got)
	}
}

func TestAConnectionArrivesWithItsFirstBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench()
		defer b.Kernel.Close()
		p := b.launch(1, &cri.Container{IP: "10.244.0.2"})
		p.take(lockstep.Turn{Messages: []lockstep.Message{{Kind: lockstep.Listen, ID: 1, Address: "0.0.0.0:80"}}}, nil)
		socket, err := b.Network.Connect(network.ControlPlane, netip.MustParseAddrPort("10.244.0.2:80"))
		if err != nil {
			t.Fatal(err)
		}
		socket.Send([]byte("GET"))
		var got []string
		for _, until := range []time.Duration{network.SocketLatency - 1, network.SocketLatency} {
			if err := b.Kernel.Run(until); err != nil {
				t.Fatal(err)
			}
			for _, m := range p.inbox {
				got = append(got, fmt.Sprint(m.Kind, " by ", until))
			}
		}
		if want := []string{"Accept by 200µs", "Data by 200µs"}; !slices.Equal(got, want) {
			t.Errorf("got %q", got)
		}
	})
}
