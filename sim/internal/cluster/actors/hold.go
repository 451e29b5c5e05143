package actors

import (
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// gate is a Cluster whose callbacks can be kept waiting.
type gate struct {
	Cluster
	holds   int
	waiting []func()
}

func (g *gate) After(d time.Duration, fn func()) {
	g.Cluster.After(d, func() {
		if g.holds > 0 {
			g.waiting = append(g.waiting, fn)
		} else {
			fn()
		}
	})
}

// Hold keeps the actors from beginning any work until release is called, so
// that they see several writes as one although time passes between them.
func (a *Actors) Hold() (release func()) {
	g := a.gate
	g.holds++
	return func() {
		waiting := g.waiting
		g.holds, g.waiting = g.holds-1, nil
		for _, fn := range waiting {
			g.After(0, fn)
		}
	}
}

// Gated returns the cluster for an actor of another package, which Hold then holds too.
func (a *Actors) Gated() Cluster { return a.gate }

// Join has Observe pass every change to an actor of another package.
func (a *Actors) Join(observe func(apiserver.Change)) { a.everything = append(a.everything, observe) }
