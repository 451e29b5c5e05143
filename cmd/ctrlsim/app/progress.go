package app

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/term"
)

// progress tells on standard error how far long work has come: in one line
// that a terminal rewrites, or in a line now and then for a log.
type progress struct {
	terminal bool
	every    time.Duration
	last     time.Time
	shown    bool
}

func newProgress() *progress {
	if term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb" {
		return &progress{terminal: true, every: 100 * time.Millisecond}
	}
	return &progress{every: 10 * time.Second, last: time.Now()}
}

// show takes text that holds nothing of the user's.
func (p *progress) show(text string) {
	if time.Since(p.last) < p.every {
		return
	}
	p.last, p.shown = time.Now(), p.terminal
	if p.terminal {
		fmt.Fprint(os.Stderr, "\r\x1b[K", text)
	} else {
		fmt.Fprintln(os.Stderr, text)
	}
}

func (p *progress) clear() {
	if p.shown {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
		p.shown = false
	}
}
