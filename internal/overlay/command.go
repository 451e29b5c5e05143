package overlay

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// toolchain is what `go env` says of the go command in use.
type toolchain struct {
	GOROOT, GOVERSION, GOMODCACHE, GOFLAGS string
}

func findToolchain(ctx context.Context, dir string) (toolchain, error) {
	var t toolchain
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", "env", "-json", "GOROOT", "GOVERSION", "GOMODCACHE", "GOFLAGS")
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return t, fmt.Errorf("the patched build needs a working go command: go env: %w\n%s", err, stderr.Bytes())
	}
	return t, json.Unmarshal(out, &t)
}

func (t toolchain) inModuleCache() bool {
	return t.GOMODCACHE != "" && strings.HasPrefix(t.GOROOT, filepath.Clean(t.GOMODCACHE)+string(filepath.Separator))
}

// Go is the go command that a folder selects, with the overlay for its release.
type Go struct {
	// Version is the release, and Flags the value of GOFLAGS.
	Version, Flags string
	overlay        overlay
}

// Find returns the go command for dir, and writes its overlay if that is new.
func Find(ctx context.Context, dir string) (Go, error) {
	t, err := findToolchain(ctx, dir)
	if err != nil {
		return Go{}, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return Go{}, err
	}
	o, err := prepare(t, filepath.Join(cache, "ctrlsim", "overlay"))
	return Go{Version: t.GOVERSION, Flags: t.GOFLAGS, overlay: o}, err
}

// Command returns `go verb args...` in dir, with the overlay.
func (g Go) Command(ctx context.Context, dir, verb string, args ...string) *exec.Cmd {
	return g.overlay.command(ctx, dir, append([]string{verb, "-overlay=" + g.overlay.file}, args...)...)
}

// Command returns the go command for args, which start with build, run or
// test, set up to make the patched build. If that will be slow it says so on notes.
func Command(ctx context.Context, args []string, notes io.Writer) (*exec.Cmd, error) {
	line, err := parse(args)
	if err != nil {
		return nil, err
	}
	g, err := Find(ctx, line.dir)
	if err != nil {
		return nil, err
	}
	o := g.overlay
	if args, err = line.with(o.file, g.Flags); err != nil {
		return nil, err
	}
	// A failure here is left to the command itself to report.
	stale, _ := o.command(ctx, line.dir, "list", "-overlay="+o.file, "-f={{.Stale}}", "runtime").Output()
	if string(stale) == "true\n" {
		fmt.Fprintln(notes, "ctrlsim: the first patched build compiles every package again, which takes some minutes; later ones use Go's build cache")
	}
	return o.command(ctx, line.dir, args...), nil
}

func (o overlay) command(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(o.goroot, "bin", "go"), args...)
	cmd.Dir = dir
	// A switch to another toolchain would leave the overlay without effect.
	cmd.Env = append(cmd.Environ(), "GOROOT="+o.goroot, "GOTOOLCHAIN=local")
	return cmd
}
