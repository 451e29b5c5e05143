package process

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel/kerneltest"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
)

// scripted is a process that does what its functions say.
type scripted struct {
	Process
	start, terminate func()
	awaits           string
}

func (p *scripted) Start() bool    { p.start(); return true }
func (p *scripted) Terminate()     { p.terminate() }
func (*scripted) Controls() bool   { return true }
func (*scripted) Kill()            {}
func (*scripted) Leads() bool      { return true }
func (p *scripted) Awaits() string { return p.awaits }

func TestTheLifeOfAProcess(t *testing.T) {
	exitAfter := func(d time.Duration, k *kernel.Kernel, l Launch, err error) func() {
		return func() { k.After(d, func() { l.Exited(err) }) }
	}
	for name, c := range map[string]struct {
		script       func(k *kernel.Kernel, l Launch, p *scripted)
		act          func(*Supervisor) bool
		events, idle string
	}{
		"a crash": {act: func(s *Supervisor) bool { return s.restart(time.Minute, false) }, events: "@0s crash@1m0s @2m0s"},
		"a graceful stop": {
			script: func(k *kernel.Kernel, l Launch, p *scripted) { p.terminate = exitAfter(time.Second, k, l, nil) },
			act:    func(s *Supervisor) bool { return s.restart(0, true) }, events: "@0s graceful@1m1s @1m1s",
		},
		"one that will not stop": {act: func(s *Supervisor) bool { return s.restart(0, true) }, events: "@0s crash@1m30s @1m30s"},
		"one that stays down":    {act: func(s *Supervisor) bool { return s.restart(time.Hour, false) }, events: "@0s crash@1m0s", idle: "down until 1h1m"},
		"one that waits":         {script: func(_ *kernel.Kernel, _ Launch, p *scripted) { p.awaits = "a Lease" }, events: "@0s", idle: "since 0s for a Lease"},
		"a crash loop": {
			script: func(k *kernel.Kernel, l Launch, p *scripted) { p.start = exitAfter(0, k, l, errors.New("no")) },
			events: "@0s no@0s @0s no@0s @10s no@10s @30s no@30s @1m10s no@1m10s @2m30s no@2m30s", idle: "has not recovered",
		},
	} {
		var events []string
		var idle string
		err := kerneltest.Play(t, func(k *kernel.Kernel) {
			s := Supervise(Config{
				Kernel: k, Network: network.New(k, nil), Replicas: 1, Report: func(trace.Finding) {},
				Emit: func(e *trace.Event) { events = append(events, fmt.Sprint(e.Message, "@", k.Now())) },
				Launch: func(l Launch) Process {
					p := &scripted{start: func() {}, terminate: func() {}}
					if c.script != nil {
						c.script(k, l, p)
					}
					return p
				},
			})
			s.Start()
			k.At(time.Minute, func() {
				if c.act != nil && !c.act(s) {
					t.Errorf("%s: the restart had no effect", name)
				}
			})
			k.At(5*time.Minute, func() { idle = s.idle(); k.Stop(nil) })
		})
		if got := strings.Join(events, " "); err != nil || got != c.events || !strings.Contains(idle, c.idle) || (idle == "") != (c.idle == "") {
			t.Errorf("%s: got %s and %q (%v), want %s and %q", name, got, idle, err, c.events, c.idle)
		}
	}
}

func TestWhichReconcilesAreBlocked(t *testing.T) {
	reconcile := func(name string, age time.Duration, waits, returns bool) Reconcile {
		return Reconcile{Controller: name, Began: time.Hour - age, WaitsForTime: waits, Returned: func() bool { return returns }}
	}
	var got []string
	for _, f := range BlockedAt(time.Hour, []Reconcile{
		reconcile("slow", time.Minute, true, true), reconcile("stuck", time.Minute, true, true), reconcile("stuck", time.Second, false, false),
		reconcile("calling", 29*time.Second, true, false), reconcile("new", 0, false, false),
	}).Findings(true) {
		got = append(got, fmt.Sprint(f.Controller, " ", f.Broken))
	}
	if want := "stuck true, slow false"; strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}
