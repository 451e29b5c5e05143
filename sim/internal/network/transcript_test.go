package network_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/golden"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel/kerneltest"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

var faultFormat = scenario.NewFormat(scenario.Vocabulary{Verbs: []scenario.Verb{{
	Key:  scenario.NewKey("fault", network.FaultShape(), ""),
	Read: func(r *scenario.Reader, n *scenario.Node) scenario.Action { return network.ReadFault(r, n) },
}}})

// readFault reads one as a scenario states it.
func readFault(text string) (*network.FaultSpec, error) {
	const head = "{apiVersion: ctrlsim.dev/v1alpha1, kind: Scenario, name: s, duration: 1h, timeline: [{at: 0s, fault: "
	files, err := faultFormat.Parse("s.yaml", []byte(head+text+"}]}"), nil)
	if err != nil {
		return nil, err
	}
	plan, err := files[0].Plan(scenario.Input{Models: []string{"dns", "mail"}})
	if err != nil {
		return nil, err
	}
	action, err := plan.Timeline[0].Action(0)
	fault, _ := action.(*network.FaultSpec)
	return fault, err
}

// exchange is a call of two seconds, such as "update Secret a" or "Get service=dns".
type exchange struct {
	golden.Step
	kernel *kernel.Kernel
	// answer is what the caller sees, and effect says whether the other side did the work.
	answer, effect string
}

func objectOf(s golden.Step) trace.Ref {
	ref := trace.Ref{Kind: s.Word(1), Namespace: s.Option("namespace"), Name: s.Word(2)}
	if ref.Kind == "Lease" {
		ref.Group = "coordination.k8s.io"
	}
	return ref
}

func (x *exchange) Describe(e *trace.Event) chance.Delay {
	e.Call.Service, e.Call.Operation, e.Call.Path, e.Object = x.Option("service"), x.Word(0), x.Option("path"), objectOf(x.Step)
	return chance.Delay{Median: 2 * time.Second, P99: x.Duration("p99")}
}

func (x *exchange) Serve(c *network.Call) {
	if wait := x.Duration("webhook"); wait > 0 {
		x.kernel.Await("webhook", func() { time.Sleep(wait) })
	}
	x.Refuse(c, cmp.Or(x.Int("status"), http.StatusOK))
	x.effect = "served"
}

func (x *exchange) Refuse(c *network.Call, status int) {
	c.Event.Call.Status, x.answer = status, fmt.Sprint(status)
}

func (x *exchange) LoseReply() { x.answer = "a timeout" }

// world has a manager, which is replaced at once when it crashes, and a peer that is not under test.
type world struct {
	*network.Network
	kernel          *kernel.Kernel
	note            kerneltest.Note
	manager, exempt *network.Peer
	faults          []*network.Fault
}

func (w *world) startManager() {
	w.manager = w.Join(network.PeerConfig{Actor: "manager-0", Crash: func(down time.Duration) {
		w.note("the manager crashes, and is down for %s", down)
		w.manager.Kill()
		w.startManager()
	}})
}

func (w *world) caller(s golden.Step) *network.Peer {
	if s.Has("exempt") {
		return w.exempt
	}
	return w.manager
}

func (w *world) call(s golden.Step) {
	from, x := w.caller(s), &exchange{Step: s, kernel: w.kernel, effect: "not served"}
	from.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(s.Duration("timeout"), time.Hour))
		defer cancel()
		if err := from.Send(ctx, &network.Call{Exchange: x, What: s.Text}); err != nil {
			x.answer = err.Error()
		}
		w.kernel.Post(s.Text, func() { w.note("=> the call of %s gets %s (%s)", trace.Clock(s.At), x.answer, x.effect) })
	})
}

func (w *world) count(golden.Step) {
	for _, fault := range w.faults {
		w.note("%s: fired %d", fault, fault.Fired)
	}
	if last, ever := w.Faults.Disturbed(w.kernel.Now()); ever {
		w.note("calls could fail until %s", trace.Clock(last))
	}
}

func play(t *testing.T, input string) string {
	return kerneltest.Script(t, input, func(k *kernel.Kernel, note kerneltest.Note) kerneltest.Verbs {
		w := &world{Network: network.New(k, func(e *trace.Event) { note("%s", e.Words()) }), kernel: k, note: note}
		w.startManager()
		w.exempt = w.Join(network.PeerConfig{Actor: "test", Exempt: true})
		return kerneltest.Verbs{
			"call": w.call, "count": w.count,
			"fault": func(s golden.Step) {
				spec, err := readFault(s.Text)
				if k.StopOn(err); err == nil {
					w.faults = append(w.faults, w.Arm(spec))
				}
			},
			"crash":     func(golden.Step) { w.manager.Crash(0) },
			"disarm":    func(golden.Step) { w.Disarm() },
			"discovery": func(s golden.Step) { note("discovery is cut off: %t", w.caller(s).CutOff(s.Option("cluster"))) },
			"manager":   func(golden.Step) { note("the manager has met a fault: %t", w.manager.Disturbed) },
			"watch": func(s golden.Step) {
				key := k.Seed.Int(int64(k.Now()))
				if s.Word(0) == "open" {
					note("the watch of %s is cut: %t", objectOf(s), w.faults[len(w.faults)-1].Drops("manager-0", objectOf(s), key, k.Now()))
				} else {
					note("an event of %s lags by %s", objectOf(s), w.Faults.WatchLag("manager-0", func() trace.Ref { return objectOf(s) }, key, k.Now()))
				}
			},
		}
	})
}

func TestCalls(t *testing.T)  { golden.Transcript(t, "testdata/calls.txt", play) }
func TestFaults(t *testing.T) { golden.Transcript(t, "testdata/faults.txt", play) }

func TestTheWordingOfFaults(t *testing.T) {
	golden.Transcript(t, "testdata/wording.txt", func(_ *testing.T, input string) (output string) {
		for line := range strings.Lines(input) {
			if fault, err := readFault(strings.TrimSpace(line)); err != nil {
				output += fmt.Sprintln(err)
			} else {
				output += fmt.Sprintln(fault)
			}
		}
		return output
	})
}

func TestAFaultStrikesItsShareOfCalls(t *testing.T) {
	script := "0s fault {error: 500, probability: 0.25}\n" + strings.Repeat("1s call get Secret a\n", 1000)
	// Three standard deviations are 41.
	if struck := strings.Count(play(t, script), "gets 500"); struck < 209 || struck > 291 {
		t.Errorf("it struck %d of 1000", struck)
	}
}

func TestOneMoreCallLeavesTheLatenciesOfOthersAlone(t *testing.T) {
	const writes = "1m call update Secret a p99=9s\n2m call update Secret a p99=9s\n"
	alone := play(t, writes)
	among := play(t, "0s call update Secret b p99=9s\n0s call get Secret a p99=9s\n"+writes)
	if !strings.HasSuffix(among, alone) {
		t.Errorf("alone:\n%s\namong others:\n%s", alone, among)
	}
	lines := strings.Split(alone, "\n")
	if strings.Fields(lines[0])[0][1:] == strings.Fields(lines[2])[0][1:] {
		t.Errorf("a second attempt took as long as the first:\n%s", alone)
	}
}
