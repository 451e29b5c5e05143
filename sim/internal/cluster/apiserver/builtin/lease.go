package builtin

import coordinationv1 "k8s.io/api/coordination/v1"

func validateLease(f *fieldErrors, lease, _ *coordinationv1.Lease) {
	seconds := lease.Spec.LeaseDurationSeconds
	f.invalidIf(seconds != nil && *seconds <= 0, specPath.Child("leaseDurationSeconds"), seconds, "must be greater than 0")
	nonNegative(f, specPath.Child("leaseTransitions"), lease.Spec.LeaseTransitions)
}
