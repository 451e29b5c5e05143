package lockstep

import (
	"errors"
	"time"
)

// Process is a running program.
type Process struct{}

func Start(spec Spec) (*Process, Turn, error) { return nil, Turn{}, errors.ErrUnsupported }
func (p *Process) Step(now time.Time, in []Message) (Turn, error) {
	return Turn{}, errors.ErrUnsupported
}
func (p *Process) Kill()                                   {}
func (p *Process) Controllers() ([]Controller, error)      { return nil, errors.ErrUnsupported }
func (p *Process) Stacks() (map[int64]Stack, error)        { return nil, errors.ErrUnsupported }
func (p *Process) Gather(names []string) ([]Series, error) { return nil, errors.ErrUnsupported }
func (p *Process) Described() (map[string][]string, error) { return nil, errors.ErrUnsupported }
