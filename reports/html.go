package reports

import (
	"io"

	"github.com/ctrlsim/ctrlsim/reports/internal/page"
	"github.com/ctrlsim/ctrlsim/sim"
)

// HTML writes a report on runs as one page that needs no network.
//
// traces opens the trace of runs[run], and gives a nil reader if none was kept;
// it may itself be nil. For each variant the page draws the first run that has a
// trace, and the first failed one. Nothing is written if a trace cannot be read.
// Each caveat is a sentence that stands under the verdict, such as that runs are missing.
func HTML(w io.Writer, runs []*sim.Result, traces func(run int) (io.ReadCloser, error), caveats ...string) error {
	return page.Write(w, runs, traces, caveats...)
}
