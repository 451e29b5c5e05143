package page

// limits keep a page small enough for a browser. They bound what is drawn of a
// run; its totals always count the whole trace.
type limits struct {
	reconciles int // on the timeline
	detail     int // bytes of calls, diffs and logs behind those
	objects    int // with a story, beside those that a failure names
	events     int // that those stories follow, if no failure names an object
	stories    int // bytes of those
	points     int // in one plot or strip
	marks      int // faults, steps and restarts
}

// longestText bounds one diff, log line or error, in bytes.
const longestText = 4000

// limitsFor shares the room on a page among its variants.
func limitsFor(variants int) limits {
	return limits{
		reconciles: min(30_000, 150_000/variants),
		detail:     min(4<<20, (16<<20)/variants),
		objects:    1000,
		events:     300_000,
		stories:    min(1<<20, (8<<20)/variants),
		points:     1200,
		marks:      200,
	}
}
