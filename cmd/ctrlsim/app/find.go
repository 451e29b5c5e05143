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
	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/reports"
	"github.com/ctrlsim/ctrlsim/sim"
)

// tellFind prints a find and writes --out. Its error gives the exit code.
func (x *exploration) tellFind(t task, report *explore.Report, given func(flag string) bool) error {
	find := report.Find
	text := fmt.Sprintf("\nfound in run %d, with seed %d and ", report.Runs, find.Seed)
	if find.Variant != t.Variant {
		t.Variant = find.Variant
		text = fmt.Sprintf("\nfound in the variant %s, with seed %d and ", printable.Line(find.Variant), find.Seed)
	}
	switch {
	case find.AsWritten:
		text += "nothing added: the scenario fails as it is written"
	case len(find.Faults) == 0:
		text += "no fault at all"
	default:
		text += results.Count(len(find.Faults), "fault")
	}
	if find.Before > len(find.Faults) {
		text += fmt.Sprintf(" (shrunk from %d)", find.Before)
	}
	for _, fault := range find.Faults {
		text += "\n  " + printable.Line(fault)
	}
	errs := []error{x.print(text + "\n\n")}

	replay := commandLine("explore", append(x.arguments(t, x.from, given), "--runs", fmt.Sprint(report.Runs), "--out", "found.yaml")...)
	if x.out != "" {
		if err := writeFind(x.out, t, find); err != nil {
			errs = append(errs, err)
		} else {
			replay = commandLine("run", pathArgument(x.out), "--variant", t.Variant, "--seed", fmt.Sprint(find.Seed))
		}
	}
	if find.Err != nil {
		key := t.key()
		key.Seed = find.Seed
		errs = append(errs, fmt.Errorf("%w\nreplay: %s", inRun(key, find.Err), replay))
	} else {
		errs = append(errs, reports.Table(x.stdout, []*sim.Result{find.Result}, func(*sim.Result) string { return replay }))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return exitFailed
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
	prefix := filepath.ToSlash(folder) + "/"
	if folder == "." {
		prefix = ""
	}
	scenario, err := find.Scenario(prefix)
	if err != nil {
		return err
	}
	comment := "# Found by `ctrlsim explore`.\n"
	for _, fault := range find.Faults {
		comment += "# - " + printable.Line(fault) + "\n"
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
