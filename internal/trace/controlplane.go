package trace

// The actors of the real control plane.
const (
	ControllerManager = "kube-controller-manager"
	Scheduler         = "kube-scheduler"
)

// IsControlPlane reports whether an actor is a process of the real control plane.
func IsControlPlane(actor string) bool { return actor == ControllerManager || actor == Scheduler }
