package cri

import (
	"bytes"
	"testing"
	"time"
)

func TestALogKeepsWholeLinesUpToItsSize(t *testing.T) {
	var l Log
	l.Print(time.Time{}, []byte("one\ntw"))
	l.Print(time.Time{}, []byte("o\n"))
	if len(l.Lines) != 2 || l.Lines[1].Text != "two\n" {
		t.Errorf("the lines are %v", l.Lines)
	}
	l.Print(time.Time{}, append(bytes.Repeat([]byte("x"), logSize-5), "\nlast"...))
	if l.End(time.Time{}); l.Dropped != 2 || len(l.Lines) != 2 || l.Lines[1].Text != "last" {
		t.Errorf("%d lines were dropped, and %d kept", l.Dropped, len(l.Lines))
	}
}
