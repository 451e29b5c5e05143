package realbugs_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	tableBegins = "<!-- make real-bugs: begin -->\n"
	tableEnds   = "<!-- make real-bugs: end -->\n"
	tableHead   = "| report | symptom | has the bug | has the fix | virtual time | wall time | `explore` finds it |\n|---|---|---|---|---|---|---|\n"
)

// measured is what it took to show a bug.
type measured struct {
	// run is the wall time of one run of the flawed version.
	run time.Duration
	// runs and search are what explore needed; the search includes the shrinking.
	runs   int
	search time.Duration
}

func link(file string) string {
	return fmt.Sprintf("(../examples/real-bugs/%s/%s)", filepath.Base(filepath.Dir(file)), filepath.Base(file))
}

func (b bug) row(m measured) string {
	found := "needs no fault"
	if b.race {
		found = fmt.Sprintf("in run %d, %.0f s", m.runs, m.search.Seconds())
	}
	if flags := b.exploreFlags(); flags != nil {
		found += ", with `" + strings.Join(flags, " ") + "`"
	}
	return fmt.Sprintf("| [%s %s](%s) | [%s]%s | %s | %s | %s | %.1f s | %s |\n", b.operator, b.number, b.report,
		strings.NewReplacer("|", `\|`, "[", `\[`, "]", `\]`, "<", `\<`).Replace(b.symptom), link(b.file),
		b.flawed, b.mended, b.duration, m.run.Seconds(), found)
}

// withRows gives the page with a row for each of the files: its new one, or else the one that it had.
func withRows(page string, files []string, rows map[string]string) (string, error) {
	before, rest, _ := strings.Cut(page, tableBegins)
	old, after, ok := strings.Cut(rest, tableEnds)
	if !ok {
		return "", errors.New("the page lacks the markers of the table")
	}
	var table strings.Builder
	for _, file := range files {
		row := rows[file]
		for line := range strings.Lines(old) {
			if row == "" && strings.Contains(line, link(file)) {
				row = line
			}
		}
		table.WriteString(row)
	}
	return before + tableBegins + "\n" + tableHead + table.String() + "\n" + tableEnds + after, nil
}

func TestTheTableKeepsTheRowsOfBugsThatWereNotRun(t *testing.T) {
	row := func(file string, wall time.Duration) string {
		return bug{file: file, symptom: "a | b"}.row(measured{run: wall})
	}
	page := func(rows ...string) string {
		return "above\n" + tableBegins + "\n" + tableHead + strings.Join(rows, "") + "\n" + tableEnds + "below\n"
	}
	const added, kept, run, gone = "x/1-added.yaml", "x/2-kept.yaml", "x/3-run.yaml", "x/4-gone.yaml"
	got, err := withRows(page(row(kept, time.Second), row(run, time.Second), row(gone, time.Second)),
		[]string{added, kept, run, "x/install.yaml"}, map[string]string{added: row(added, time.Minute), run: row(run, time.Minute)})
	if want := page(row(added, time.Minute), row(kept, time.Second), row(run, time.Minute)); got != want || err != nil {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
	if _, err := withRows(tableBegins, nil, nil); err == nil {
		t.Error("a page without the end of the table was accepted")
	}
}
