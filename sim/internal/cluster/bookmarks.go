package cluster

import "time"

// bookmarkPeriod is about how often a real server sends one to each watch that allows them.
const bookmarkPeriod = time.Minute

// scheduleBookmarks sees to it that the next round of bookmarks takes place. A reflector does nothing with
// a resourceVersion that it knows, so there are rounds only after changes, or while other code watches.
func (e *endpoint) scheduleBookmarks() {
	if e.bookmarksDue {
		return
	}
	e.bookmarksDue = true
	k := e.config.Kernel
	k.At(k.Now().Truncate(bookmarkPeriod)+bookmarkPeriod, func() {
		e.bookmarksDue = false
		for _, w := range e.watches {
			if w.bookmark != nil && !w.gone() {
				if w.bookmark(!w.reflector); !w.reflector {
					e.scheduleBookmarks()
				}
			}
		}
	})
}
