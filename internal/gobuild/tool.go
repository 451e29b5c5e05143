package gobuild

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/overlay"
)

// tool is the patched go command, set up to build for this machine as an image is built.
type tool struct {
	overlay.Go
	dir  string
	tags []string
	env  []string
}

// lean has the compiler write no debug information, which the linker would strip, and collect
// its own garbage less often. It comes first in GOFLAGS, so that the user's own -gcflags win.
const lean = "'-gcflags=all=-dwarf=false -d=gcstart=256'"

// withoutFlags returns GOFLAGS without the named flags. It is never empty, which would bring back those of `go env -w`.
func (t tool) withoutFlags(unwanted ...string) string {
	flags := slices.DeleteFunc(strings.Fields(t.Flags), func(flag string) bool {
		return slices.ContainsFunc(unwanted, func(prefix string) bool { return strings.HasPrefix(strings.TrimLeft(flag, "-"), prefix) })
	})
	return "GOFLAGS=" + lean + " " + strings.Join(append(flags, "-buildvcs=false", "-pgo=off"), " ")
}

// with returns the tool with more of an environment.
func (t tool) with(env ...string) tool {
	t.env = slices.Concat(t.env, env)
	return t
}

func (t tool) command(ctx context.Context, verb string, args ...string) *exec.Cmd {
	if len(t.tags) > 0 {
		args = append([]string{"-tags=" + strings.Join(t.tags, ",")}, args...)
	}
	cmd := t.Command(ctx, t.dir, verb, args...)
	// With -mod=mod the go command would rewrite go.mod.
	cmd.Env = slices.Concat(cmd.Env, []string{"CGO_ENABLED=0", "GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH, t.withoutFlags("mod=mod", "race")}, t.env)
	// When interrupted it removes its temporary folder, which it cannot do when killed.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// listed is what `go list` says of a package.
type listed struct {
	ImportPath, Name, Dir string
	Export, BuildID       string
	Standard, DepOnly     bool
	CgoFiles, EmbedFiles  []string
	Module                *struct {
		Path, Dir, Version string
		Main               bool
	}
}

const listedFields = "ImportPath,Name,Dir,Standard,DepOnly,CgoFiles,EmbedFiles,Module"

// list returns a package and all that it imports, the package last.
func (t tool) list(ctx context.Context, pkg, fields string, flags ...string) ([]listed, error) {
	var stderr bytes.Buffer
	cmd := t.command(ctx, "list", append(flags, "-deps", "-json="+fields, "--", pkg)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, failure(ctx, err, stderr.String())
	}
	var packages []listed
	for decoder := json.NewDecoder(bytes.NewReader(out)); ; {
		var p listed
		if err := decoder.Decode(&p); errors.Is(err, io.EOF) {
			return packages, nil
		} else if err != nil {
			return nil, err
		}
		packages = append(packages, p)
	}
}

// compileError is the go command's own text, however long.
type compileError string

func (e compileError) Error() string { return string(e) }
func (compileError) Unwrap() error   { return input.ErrBad }

func failure(ctx context.Context, err error, stderr string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if exit := new(exec.ExitError); errors.As(err, &exit) && exit.Exited() && stderr != "" {
		return compileError(strings.TrimSpace(stderr))
	}
	return err
}
