package process

import (
	"fmt"
	"slices"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
)

// maxImagesSeen bounds the images that are kept for a suggestion.
const maxImagesSeen = 100

// Supervisors is all the processes of a run: the System's first, and then each
// program's. It is the kubelet's cri.Runtime. Its methods are for tasks.
type Supervisors struct {
	All []*Supervisor
	// Folder makes one that lasts until the end of the run.
	Folder func() (string, error)
	// images has those of the containers that were no program.
	images []string
}

// Begin starts the processes that run outside the cluster.
func (all *Supervisors) Begin() {
	for _, sup := range all.All {
		sup.Start()
	}
}

// Up returns the processes that exist.
func (all *Supervisors) Up() (up []Process) {
	for _, sup := range all.All {
		up = append(up, sup.Up()...)
	}
	return up
}

// Restart stops the leader of a program, or else any of its processes, and keeps it
// away for down. With no name it is the System's, if that has a manager, and else the
// only program's. It reports whether that had an effect.
func (all *Supervisors) Restart(program string, down time.Duration, graceful bool) bool {
	for _, sup := range all.All {
		if program == sup.Program && program != "" || program == "" && len(sup.slots) > 0 {
			return sup.restart(down, graceful)
		}
	}
	return false
}

// Idle says what is not at work though it should be, and is empty if all is well.
func (all *Supervisors) Idle() string {
	working := slices.DeleteFunc(slices.Clone(all.All), func(sup *Supervisor) bool { return len(sup.slots) == 0 })
	for _, sup := range working {
		if why := sup.idle(); why != "" {
			return why
		}
	}
	for _, sup := range all.All {
		switch {
		case sup.Image == "" || len(sup.slots) > 0:
		case sup.named == 0:
			return fmt.Sprintf("program %s never ran, since no container started with its image: %s", sup.Program, input.Unknown("image", sup.Image, all.images))
		// A program may have finished its task, or have been upgraded to another.
		case len(working) == 0 || sup.controls && !slices.ContainsFunc(working, sup.replacedBy):
			return fmt.Sprintf("program %s runs in no pod any more", sup.Program)
		}
	}
	if len(working) == 0 {
		return "nothing runs"
	}
	return ""
}

func (sup *Supervisor) replacedBy(other *Supervisor) bool {
	return cri.Repository(sup.Image) == cri.Repository(other.Image) ||
		slices.ContainsFunc(sup.containers, func(id cri.ID) bool { return slices.Contains(other.containers, id) })
}

// of returns the supervisor of an image, or nil. A program that names its tag comes first.
func (all *Supervisors) of(image string) *Supervisor {
	for _, name := range []string{image, cri.Repository(image)} {
		if i := slices.IndexFunc(all.All, func(sup *Supervisor) bool { return sup.Image == name }); i >= 0 && name != "" {
			return all.All[i]
		}
	}
	return nil
}

// Runs reports whether an image is a program.
func (all *Supervisors) Runs(image string) bool {
	runs := all.of(image) != nil
	if !runs && len(all.images) < maxImagesSeen && !slices.Contains(all.images, image) {
		all.images = append(all.images, image)
	}
	return runs
}

// NewFolder makes an empty folder that lasts until the end of the run.
func (all *Supervisors) NewFolder() (string, error) { return all.Folder() }

// Start begins a container's process. A container whose image has changed leaves its old program.
func (all *Supervisors) Start(c cri.Container) cri.Running {
	own := all.of(c.Image)
	for _, sup := range all.All {
		if sup != own {
			sup.release(c.ID)
		}
	}
	return own.run(c)
}

// Release forgets a container, and kills it if it runs.
func (all *Supervisors) Release(id cri.ID) {
	for _, sup := range all.All {
		sup.release(id)
	}
}
