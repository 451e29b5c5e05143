package overlay

import (
	"errors"
	"strings"
	"testing"

	"github.com/ctrlsim/ctrlsim/internal/input"
)

func TestArguments(t *testing.T) {
	for _, c := range []struct{ args, goflags, want string }{
		{"build -o bin/x ./x", "", "build -overlay=O -tags=ctrlsim_patched -o bin/x ./x"},
		{"build -tags a,b .", "-tags=c", "build -overlay=O -tags=a,b,ctrlsim_patched ."},
		{"build -tags= .", "-tags=c", "build -overlay=O -tags=ctrlsim_patched ."},
		{"build .", "-mod=mod -tags=c,d", "build -overlay=O -tags=c,d,ctrlsim_patched ."},
		{"test ./... --tags=a -args -tags b", "", "test -overlay=O -tags=a,ctrlsim_patched ./... -args -tags b"},
		{"run -race -ldflags -w -tags a . -tags b -overlay x", "", "run -overlay=O -tags=a,ctrlsim_patched -race -ldflags -w . -tags b -overlay x"},
		{"run -v . -C x", "", "run -overlay=O -tags=ctrlsim_patched -v . -C x"},
		{"build -C sub .", "", "in sub: build -overlay=O -tags=ctrlsim_patched ."},
		{"build -overlay x", "", "refused: leave -overlay out"},
		{"build", "-overlay=x", "refused: leave -overlay out"},
		{"build -tags", "", "refused: needs a value"},
		{"install .", "", "refused: build, run or test"},
		{"", "", "refused: build, run or test"},
	} {
		line, err := parse(strings.Fields(c.args))
		var args []string
		if err == nil {
			args, err = line.with("O", c.goflags)
		}
		got := strings.Join(args, " ")
		if line.dir != "" {
			got = "in " + line.dir + ": " + got
		}
		if why, refused := strings.CutPrefix(c.want, "refused: "); refused {
			if !errors.Is(err, input.ErrBad) || !strings.Contains(err.Error(), why) {
				t.Errorf("%q: got %q and %v, want it %s", c.args, got, err, c.want)
			}
		} else if got != c.want || err != nil {
			t.Errorf("%q: got %q and %v, want %q", c.args, got, err, c.want)
		}
	}
}
