package process

import (
	"errors"
	"slices"

	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
)

// exitKilled is the exit code of a process that SIGKILL has ended.
const exitKilled = 137

// container is one life of a slot that the kubelet starts and stops. It is a cri.Running.
type container struct {
	cri.Container
	supervisor  *Supervisor
	slot        *slot
	terminating bool
}

// run starts a container's process, in the slot that its earlier lives have had.
func (sup *Supervisor) run(given cri.Container) *container {
	s := sup.slotOf(given.ID)
	if s == nil {
		s = sup.addSlot()
	}
	if place := (cri.ID{Namespace: given.Namespace, Name: given.Name}); !slices.Contains(sup.containers, place) {
		sup.containers = append(sup.containers, place)
	}
	s.container, s.downUntil = &container{Container: given, supervisor: sup, slot: s}, 0
	sup.start(s)
	return s.container
}

func (sup *Supervisor) slotOf(id cri.ID) *slot {
	if i := slices.IndexFunc(sup.slots, func(s *slot) bool { return s.container != nil && s.container.ID == id }); i >= 0 {
		return sup.slots[i]
	}
	return nil
}

func (sup *Supervisor) release(id cri.ID) {
	if s := sup.slotOf(id); s != nil {
		s.container.Kill()
		sup.removeSlot(s)
	}
}

func (c *container) runs() bool { return c.slot.container == c && c.slot.process != nil }

func (c *container) Terminate(failure string) {
	if !c.runs() {
		return
	}
	if c.terminating = true; failure != "" {
		c.supervisor.failed(c.slot, "manager-exit", errors.New(failure), nil)
	}
	c.slot.process.Terminate()
}

func (c *container) Kill() {
	if c.runs() {
		c.supervisor.end(c.slot, "killed", cri.Ending{Code: exitKilled})
	}
}

func (c *container) FilesChanged() {
	if reader, ok := c.slot.process.(interface{ FilesChanged() }); ok && c.runs() {
		reader.FilesChanged()
	}
}
