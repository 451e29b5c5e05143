package app

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/pflag"

	"github.com/ctrlsim/ctrlsim/internal/frontend/results"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/printable"
	"github.com/ctrlsim/ctrlsim/reports"
)

// format is the value of -o.
type format string

const (
	formatTable    format = "table"
	formatJSON     format = "json"
	formatMarkdown format = "markdown"
)

func (f *format) register(flags *pflag.FlagSet) {
	if *f == "" {
		*f = formatTable
	}
	flags.VarP(f, "output", "o", "the format of standard output: table, json or markdown")
}

func (f *format) String() string { return string(*f) }

func (f *format) Type() string { return "format" }

func (f *format) Set(name string) error {
	known := []string{string(formatTable), string(formatJSON), string(formatMarkdown)}
	if !slices.Contains(known, name) {
		return errors.New(input.Unknown("format", name, known))
	}
	*f = format(name)
	return nil
}

func (f format) write(w io.Writer, file results.File, replay reports.Replay) error {
	if f == formatJSON {
		return file.Write(w)
	}
	write := reports.Table
	if f == formatMarkdown {
		write = reports.Markdown
	}
	for _, caveat := range caveats(file, printable.Markdown) {
		if _, err := io.WriteString(w, caveat+"\n\n"); err != nil {
			return err
		}
	}
	return write(w, file.Runs, replay)
}

// caveats says in what way a verdict on the file's runs is less than a whole one.
func caveats(file results.File, quote func(string) string) (sentences []string) {
	if file.Unfinished > 0 {
		sentences = append(sentences, "INCOMPLETE: "+results.Count(file.Unfinished, "run")+" did not finish.")
	}
	if file.Until != "" {
		sentences = append(sentences, "Stopped at "+quote(file.Until)+": only the invariants were judged, so these results are partial.")
	}
	if s := file.Shard; s != nil && s.Count > 1 {
		sentences = append(sentences, fmt.Sprintf("Shard %d/%d: only %d of %s.", s.Index, s.Count, s.Size(), results.Count(s.Runs, "run")))
	}
	return sentences
}
