package program

import (
	"fmt"
	"testing"

	"github.com/ctrlsim/ctrlsim/internal/lockstep"
)

func TestOnlyAStartThatWentWellHasStartupLines(t *testing.T) {
	reconcile := func(p *Program) {
		begins := lockstep.Message{Kind: lockstep.Observed, Event: &lockstep.Event{Type: lockstep.EventReconcileStart, Reconcile: 1}}
		p.take(lockstep.Turn{Output: []byte("INFO Starting workers\ncopying\n"), Messages: []lockstep.Message{begins}}, nil)
		p.take(lockstep.Turn{Output: []byte("INFO Starting workers\n")}, nil)
	}
	exit := func(p *Program, code int) { p.take(lockstep.Turn{Exit: &lockstep.Exit{Code: code}}, nil) }
	for name, c := range map[string]struct {
		life func(*Program)
		want string
	}{
		"it reconciles":       {reconcile, "[0 1]"},
		"it never reconciles": {func(*Program) {}, "[]"},
		"it is killed":        {func(p *Program) { reconcile(p); p.Kill() }, "[0 1]"},
		"it exits by itself":  {func(p *Program) { reconcile(p); exit(p, 0) }, "[]"},
		"it is told to stop":  {func(p *Program) { reconcile(p); p.Terminate(); exit(p, 0) }, "[0 1]"},
		"it stops badly":      {func(p *Program) { reconcile(p); p.Terminate(); exit(p, 1) }, "[]"},
	} {
		b := newBench()
		p := b.launch(1, nil)
		p.take(lockstep.Turn{Output: []byte("reading flags\n")}, nil)
		c.life(p)
		if lines, startup := b.LastLines(); fmt.Sprint(startup) != c.want {
			t.Errorf("%s: got %v of %q, want %s", name, startup, lines, c.want)
		}
	}
}
