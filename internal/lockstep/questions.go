package lockstep

import (
	"bytes"
	"encoding/gob"

	"github.com/ctrlsim/ctrlsim/internal/lockstep/wire"
)

// Controllers lists the program's controllers, oldest first.
func (p *Process) Controllers() ([]Controller, error) {
	return ask[[]Controller](p, wire.AskControllers, nil)
}

// Stacks tells where each reconcile in progress waits, by its ID.
func (p *Process) Stacks() (map[int64]Stack, error) {
	return ask[map[int64]Stack](p, wire.AskStacks, nil)
}

// Gather reads the series of the given names from all of the program's
// Prometheus registries: counters, gauges, and the _count and _sum of the rest.
func (p *Process) Gather(names []string) ([]Series, error) {
	return ask[[]Series](p, wire.AskGather, names)
}

// Described returns the name of every registered metric, with its sorted label keys.
func (p *Process) Described() (map[string][]string, error) {
	return ask[map[string][]string](p, wire.AskDescribed, nil)
}

// ask puts a question between two steps. An error ends the process.
func ask[T any](p *Process, question string, arguments []string) (answer T, err error) {
	if p.child == nil {
		return answer, errEnded
	}
	frame, err := p.child.exchange(wire.Frame{Messages: []Message{{Kind: wire.Ask, Method: question, Addresses: arguments}}})
	if err == nil {
		switch m := frame.Messages[len(frame.Messages)-1]; {
		case m.Error != "":
			err = withFrames(m.Error, m.Addresses)
		case m.Kind == wire.Answer:
			err = gob.NewDecoder(bytes.NewReader(m.Body)).Decode(&answer)
			return answer, err
		default:
			_, _ = p.child.wait() // for all of its output
			value, frames := readCrash(string(p.child.output()))
			err = withFrames("the program ended while its metrics were read: "+value, frames)
		}
	}
	p.release()
	return answer, err
}
