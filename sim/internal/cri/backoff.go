package cri

import "time"

const (
	firstBackoff   = 10 * time.Second
	longestBackoff = 5 * time.Minute
	// HealthyRun is how long a container must run for its earlier endings to be forgotten.
	HealthyRun = 2 * longestBackoff
)

// Backoff is how long a kubelet waits to restart a container that has ended so many times
// in a row: not at all after the first, and then for a time that doubles.
func Backoff(endings int) time.Duration {
	if endings <= 1 {
		return 0
	}
	return min(firstBackoff<<min(endings-2, 10), longestBackoff)
}
