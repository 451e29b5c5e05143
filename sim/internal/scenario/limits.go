package scenario

import (
	"fmt"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

// The limits on one scenario, beyond those of package yamldoc on its files.
const (
	// maxRepeat is ten times the largest job that the simulator is meant for.
	maxRepeat = 1_000_000
	// maxObjects bounds what the whole timeline applies.
	maxObjects = 1_000_000
	// maxPlayed bounds the values that one run's steps and reactions expand to.
	// It is about 1 GiB of text, or 1,000,000 objects of thirty fields.
	maxPlayed = 30_000_000
	// maxVariants bounds the variants in one file, each scenario's default among them.
	maxVariants = 2_000
	// maxFileRead and maxFilePlayed bound the sums over those variants: of what
	// each has to read, and of what each expands to.
	maxFileRead, maxFilePlayed = 10_000_000, 10 * maxPlayed
	// smallChange is the size up to which a patch or a reaction counts once,
	// however many objects it is for. Such changes mostly replace one another.
	smallChange = 32
	// maxBases bounds a chain of `extends`.
	maxBases = 10
	// maxReplicas is far above what a leader-elected Deployment has.
	maxReplicas = 100
	// maxClusters bounds `clusters`. Each has a store and actors of its own.
	maxClusters = 100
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

// sizeError says that a scenario expands past a limit.
type sizeError string

func (e sizeError) Error() string { return string(e) }

func tooLarge(pos input.Pos, format string, args ...any) error {
	return pos.Errorf("%w", sizeError(fmt.Sprintf(format, args...)))
}
