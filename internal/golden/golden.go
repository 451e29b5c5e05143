// Package golden compares what a test gives with a file that a reviewer can read.
// The flag -rewrite writes such files anew, and their diff is then part of the change:
//
//	go test ./sim/internal/network -rewrite
//
// Only tests import this package.
package golden

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
)

var rewrite = flag.Bool("rewrite", false, "write the golden files anew")

// Rewriting reports whether -rewrite was given, for a test that writes its own files.
func Rewriting() bool { return *rewrite }

// File fails the test unless the file holds exactly got.
func File(t testing.TB, path, got string) {
	t.Helper()
	if Rewriting() {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	compare(t, path, read(t, path), got)
}

// The marks of a transcript, each at the start of a line.
const (
	caseMark   = "\n=== "
	outputMark = "\n---\n"
)

// Transcript makes a subtest of each case in a file, which fails unless play turns the
// case's input into its output. Whatever stands before the first case is a comment.
//
//	=== A sentence that states the behaviour
//	the input
//	---
//	the output
func Transcript(t *testing.T, path string, play func(t *testing.T, input string) string) {
	t.Helper()
	cases := strings.Split("\n"+read(t, path), caseMark)
	if len(cases) == 1 {
		t.Fatalf("%s has no case", path)
	}
	for i := 1; i < len(cases); i++ {
		head, want, found := strings.Cut(cases[i]+"\n", outputMark)
		name, input, _ := strings.Cut(head, "\n")
		if !found {
			t.Fatalf("%s: the case %q has no line --- before its output", path, name)
		}
		t.Run(name, func(t *testing.T) {
			if got := strings.TrimSpace(play(t, input+"\n")) + "\n"; !Rewriting() {
				compare(t, path, strings.TrimSpace(want)+"\n", got)
			} else if !t.Failed() {
				cases[i] = head + outputMark + got
			}
		})
	}
	if Rewriting() {
		File(t, path, strings.Join(cases, caseMark)[1:])
	}
}

// read gives the same text for a checkout whose lines end in CRLF.
func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func compare(t testing.TB, path, want, got string) {
	t.Helper()
	if got != want {
		t.Errorf("%s differs; if that is meant, run this test with -rewrite:\n%s", path, diff.Diff("want", []byte(want), "got", []byte(got)))
	}
}
