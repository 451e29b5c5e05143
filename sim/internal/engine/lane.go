package engine

// lane runs jobs one after another, although one may be suspended in a webhook
// when the task of the next begins.
type lane struct {
	jobs []func()
	busy bool
}

func (l *lane) do(job func()) {
	if l.jobs = append(l.jobs, job); l.busy {
		return
	}
	for l.busy = true; len(l.jobs) > 0; {
		job, l.jobs = l.jobs[0], l.jobs[1:]
		job()
	}
	l.busy = false
}
