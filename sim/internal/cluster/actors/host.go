package actors

import (
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
)

// Host is what the kubelet needs to run programs.
type Host struct {
	Runtime cri.Runtime
}

// RunPrograms has the kubelet run the containers that are programs. It must come before the first Observe.
func (a *Actors) RunPrograms(host Host, key chance.Key) *Services {
	return newServices(a, key, host.Runtime.Runs)
}
