// Package page owns the HTML report. Go reads the traces and works out what
// they say; the scripts under assets only draw it.
package page

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/ctrlsim/ctrlsim/sim"
)

//go:embed assets
var assets embed.FS

// Traces opens the trace of a run, or gives nil if none was kept.
type Traces func(run int) (io.ReadCloser, error)

// Headline is a verdict that takes the place of the runs' own at the top of the page.
type Headline struct {
	Text   string   `json:"text"`
	Passed bool     `json:"passed"`
	Lines  []string `json:"lines,omitempty"`
}

// Write writes the page, or nothing if it returns an error of its own. The headline may be nil.
func Write(w io.Writer, headline *Headline, runs []*sim.Result, traces Traces, caveats ...string) error {
	report, err := build(runs, traces)
	if err != nil {
		return err
	}
	report.Headline, report.Caveats = headline, caveats
	// Marshal escapes "<", so no user's text can close the element that holds it.
	data, err := json.Marshal(report)
	if err != nil {
		return fmt.Errorf("writing the HTML report: %w", err)
	}
	script := "\"use strict\";\n" + joined("assets/*.js") + "main();\n"
	sum := sha256.Sum256([]byte(script))
	_, err = strings.NewReplacer(
		"{{hash}}", base64.StdEncoding.EncodeToString(sum[:]),
		"{{style}}", joined("assets/*.css"),
		"{{data}}", string(data),
		"{{script}}", script,
	).WriteString(w, joined("assets/page.html"))
	return err
}

// joined gives the embedded files that match pattern, with the line ends that a
// browser sees when it checks the script's hash.
func joined(pattern string) string {
	var text []byte
	names, _ := fs.Glob(assets, pattern) // the patterns are constant
	for _, name := range names {
		data, _ := assets.ReadFile(name)
		text = append(text, bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))...)
	}
	return string(text)
}
