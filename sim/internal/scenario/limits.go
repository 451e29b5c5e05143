package scenario

import "time"

// The limits on one scenario, beyond those of package yamldoc on its files.
const (
	// maxRepeat is ten times the largest job that the simulator is meant for.
	maxRepeat = 1_000_000
	// maxObjects bounds what the whole timeline applies.
	maxObjects = 1_000_000
	// maxReplicas is far above what a leader-elected Deployment has.
	maxReplicas = 100
	// maxComputed bounds the values that params put into the file,
	// since a param made of params can multiply like an alias.
	maxComputed = 1_000_000
	// maxDuration keeps each sum of times far from overflow.
	maxDuration = 50 * 365 * day
	// The virtual clock begins in the year 2000, and only moves forward.
	firstYear, lastYear = 2000, 2150

	// checkedValues is about how many values of a step's first repetitions are
	// tried before the run, besides the last one. The rest are checked as they happen.
	checkedValues = 5_000

	day = 24 * time.Hour
)
