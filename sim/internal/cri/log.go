package cri

import (
	"bytes"
	"time"
)

// logSize is how much of a container's output a kubelet keeps by default.
const logSize = 10 << 20

// Log is what one run of a container has printed.
type Log struct {
	// Lines follows the Dropped oldest ones, for which there was no more room.
	Lines   []Line
	Dropped int
	// Ended says that nothing more will come.
	Ended bool

	size    int
	partial []byte
}

// Line is one line of a log. Only the last of a log that has ended may lack its newline.
type Line struct {
	At   time.Time
	Text string
}

// Print adds output. It may be called on nil.
func (l *Log) Print(at time.Time, output []byte) {
	if l == nil {
		return
	}
	for piece := range bytes.Lines(output) {
		if l.partial = append(l.partial, piece...); piece[len(piece)-1] == '\n' || len(l.partial) > logSize {
			l.finishLine(at)
		}
	}
}

// End closes the log. It may be called on nil.
func (l *Log) End(at time.Time) {
	if l == nil {
		return
	}
	if l.Ended = true; len(l.partial) > 0 {
		l.finishLine(at)
	}
}

func (l *Log) finishLine(at time.Time) {
	l.Lines, l.size, l.partial = append(l.Lines, Line{at, string(l.partial)}), l.size+len(l.partial), l.partial[:0]
	for l.size > logSize && len(l.Lines) > 1 {
		l.Lines, l.size, l.Dropped = l.Lines[1:], l.size-len(l.Lines[0].Text), l.Dropped+1
	}
}
