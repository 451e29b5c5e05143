package app

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlsim/ctrlsim/cmd/ctrlsim/internal/explore"
	"github.com/ctrlsim/ctrlsim/internal/endstate"
	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/frontend/summary"
	"github.com/ctrlsim/ctrlsim/internal/printable"
)

// keep writes --out, and gives the find as it is told.
func (x *exploration) keep(t task, report *explore.Report, given func(flag string) bool) (found, error) {
	find := report.Find
	f := found{
		Run: report.Runs, Seed: find.Seed, AsWritten: find.AsWritten, Faults: find.Faults, ShrunkFrom: find.Before,
		Differences: find.Differences, Result: find.Result,
	}
	if find.Variant != t.Variant {
		t.Variant, f.OtherVariant = find.Variant, find.Variant
	}
	f.Replay = commandLine("explore", append(x.arguments(t, x.from, given), "--runs", fmt.Sprint(report.Runs), "--out", "found.yaml")...)
	var err error
	if x.out != "" {
		if err = writeFind(x.out, t, find); err == nil {
			f.Replay = commandLine("run", pathArgument(x.out), "--variant", t.Variant, "--seed", fmt.Sprint(find.Seed))
		}
	}
	if find.Err != nil {
		key := t.key()
		key.Seed = find.Seed
		f.err = inRun(key, find.Err)
		f.Error = f.err.Error()
	}
	return f, err
}

func (f found) text() string {
	text := fmt.Sprintf("\nfound in run %d, with seed %d and ", f.Run, f.Seed)
	if f.OtherVariant != "" {
		text = fmt.Sprintf("\nfound in the variant %s, with seed %d and ", printable.Line(f.OtherVariant), f.Seed)
	}
	switch {
	case f.AsWritten:
		text += "nothing added: the scenario fails as it is written"
	case len(f.Faults) == 0:
		text += "no fault at all"
	default:
		text += results.Count(len(f.Faults), "fault")
	}
	if f.ShrunkFrom > len(f.Faults) {
		text += fmt.Sprintf(" (shrunk from %d)", f.ShrunkFrom)
	}
	for _, fault := range f.Faults {
		text += "\n  " + printable.Line(fault)
	}
	if text += "\n\n"; len(f.Differences) > 0 {
		text += fmt.Sprintf("the end state without added faults (-), and in this run (+):\n%sif the state marked + is correct too, pass --ignore %s\n\n",
			differenceLines(f.Differences), printable.Line(summary.Quote(explore.EndState+":"+f.Differences[0].Name)))
	}
	return text
}

func differenceLines(differences []endstate.Difference) (text string) {
	for _, d := range differences {
		text += fmt.Sprintf("  %s: %s\n  - %s\n  + %s\n", printable.Line(string(d.Sort)), printable.Line(d.Subject), printable.Line(d.Want), printable.Line(d.Got))
	}
	return text
}

func writeFind(out string, t task, find *explore.Find) error {
	locate := folderFrom
	if t.choice.embedded {
		locate = copyEmbedded
	}
	folder, err := locate(out, t)
	if err != nil {
		return err
	}
	prefix, name := filepath.ToSlash(folder)+"/", ""
	if folder == "." {
		// The scenarios of a folder are run together, so their names must differ.
		prefix, name = "", t.Source.Name+"-"+printable.Line(strings.TrimSuffix(filepath.Base(out), filepath.Ext(out)))
	}
	scenario, err := find.Scenario(prefix, name)
	if err != nil {
		return err
	}
	comment := "# Found by `ctrlsim explore`.\n"
	for _, fault := range find.Faults {
		comment += "# - " + printable.Line(fault) + "\n"
	}
	for line := range strings.Lines(differenceLines(find.Differences)) {
		comment += "#" + line
	}
	return writeFile(out, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "%s%s", comment, scenario)
		return err
	})
}

// folderFrom gives the way from the folder of out to that of a scenario on disk.
func folderFrom(out string, t task) (string, error) {
	from, errFrom := filepath.Abs(filepath.Dir(out))
	to, errTo := filepath.Abs(filepath.Dir(t.Source.File))
	if err := errors.Join(errFrom, errTo); err != nil {
		return "", err
	}
	return filepath.Rel(from, to)
}

// embeddedFiles gives the files that an embedded scenario reads, and the way from
// the folder of out to where their copies go.
func embeddedFiles(out string, t task) (folder string, files map[string][]byte, err error) {
	base := t.Job
	base.Variant = "default"
	files, err = t.choice.filesRead(base, t.Job)
	return path.Join(strings.TrimSuffix(filepath.Base(out), filepath.Ext(out))+"-files", path.Dir(t.Source.File)), files, err
}

// findOutputs gives --out, and the copies of an embedded scenario's files that go beside it.
func findOutputs(out string, t task) []output {
	outputs := []output{{flag: "--out", path: out, kind: findKind}}
	if out != "" && t.choice.embedded {
		folder, files, _ := embeddedFiles(out, t) // copyEmbedded tells of an error
		for _, name := range slices.Sorted(maps.Keys(files)) {
			outputs = append(outputs, output{
				flag: "--out", path: filepath.Join(filepath.Dir(out), folder, name), kind: copyKind("the embedded "+name, files[name]), newFolder: true,
			})
		}
	}
	return outputs
}

// copyEmbedded writes the copies of an embedded scenario's files, and gives the way to them.
func copyEmbedded(out string, t task) (string, error) {
	folder, files, err := embeddedFiles(out, t)
	if err != nil {
		return "", err
	}
	for name, data := range files {
		file := filepath.Join(filepath.Dir(out), folder, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return "", err
		}
		if err := writeFile(file, func(w io.Writer) error { _, err := w.Write(data); return err }); err != nil {
			return "", err
		}
	}
	return folder, nil
}
