package overlay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A patch is one change of behavior, with the edits that bring it about.
type patch struct {
	reason string
	edits  []edit
}

// An edit changes one file of GOROOT/src at an anchor: a piece of its text.
type edit struct {
	file, anchor string
	// text takes the anchor's place, with the anchor itself for each "$0". It
	// adds no line, so that stack traces keep the user's line numbers.
	text string
	// times is how often the anchor must occur; zero means once.
	times int
	// only lists the Go releases that the edit is for; nil means all.
	only []string
}

// after puts code right behind the anchor.
func after(file, anchor, code string) edit {
	return edit{file: file, anchor: anchor, text: "$0 " + code + ";"}
}

// before puts a statement in front of the anchor.
func before(file, anchor, code string) edit {
	return edit{file: file, anchor: anchor, text: code + "; $0"}
}

// importRuntime lets the other edits to a file call the runtime as ctrlsim.
func importRuntime(file, pkg string) edit {
	return edit{file: file, anchor: "\npackage " + pkg + "\n", text: "\npackage " + pkg + "; import ctrlsim \"runtime\"\n"}
}

func (e edit) isFor(release string) bool { return e.only == nil || slices.Contains(e.only, release) }

func (e edit) apply(source string) (string, error) {
	want := cmp.Or(e.times, 1)
	if found := strings.Count(source, e.anchor); found != want {
		return "", fmt.Errorf("%q occurs %d times in src/%s, not %d", e.anchor, found, e.file, want)
	}
	return strings.ReplaceAll(source, e.anchor, strings.ReplaceAll(e.text, "$0", e.anchor)), nil
}
