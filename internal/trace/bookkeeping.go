package trace

// Bookkeeping reports whether the object is a Lease or an Event, which a
// manager writes all the time without changing the cluster.
func (r Ref) Bookkeeping() bool {
	return r.Kind == "Lease" && r.Group == "coordination.k8s.io" ||
		r.Kind == "Event" && (r.Group == "" || r.Group == "events.k8s.io")
}
