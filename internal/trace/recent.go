package trace

// Recent keeps the last few events that it was given.
type Recent struct {
	events []*Event
	next   int
	limit  int
}

// NewRecent returns a Recent that keeps limit events.
func NewRecent(limit int) Recent { return Recent{limit: limit} }

// Add takes the next event, which must not change afterwards.
func (r *Recent) Add(e *Event) {
	if len(r.events) < r.limit {
		r.events = append(r.events, e)
		return
	}
	r.events[r.next] = e
	r.next = (r.next + 1) % r.limit
}

// Events returns a copy of what is kept, oldest first.
func (r *Recent) Events() []*Event {
	return append(append([]*Event(nil), r.events[r.next:]...), r.events[:r.next]...)
}
