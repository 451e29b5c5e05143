package gobuild

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ctrlsim/ctrlsim/internal/lockstep"
)

const (
	bridgePackage = "ctrlsim/bridge"
	bridgeTag     = "ctrlsim_bridge"
)

// bridge is package lockstep/bridge, compiled. It is built in a module of its
// own, so that the user's need not require ours.
type bridge struct {
	// id changes whenever its code does.
	id string
	// imports has the lines of an import configuration for it and all that it imports.
	imports string
	// first lists the same packages as the runtime wants them, to initialize them first.
	first    string
	toolexec string
}

func buildBridge(ctx context.Context, t tool, c cache) (bridge, error) {
	files, err := bridgeModule()
	if err != nil {
		return bridge{}, err
	}
	if t.dir, err = c.folder("bridge", files); err != nil {
		return bridge{}, err
	}
	t = t.with("GOWORK=off", t.withoutFlags("mod", "race", "cover"))
	packages, err := t.list(ctx, bridgePackage, "ImportPath,Export,BuildID", "-export")
	if err != nil {
		return bridge{}, ownFault(err)
	}
	b := bridge{first: ",", toolexec: filepath.Join(t.dir, "toolexec.bin")}
	for _, p := range packages {
		if p.Export != "" {
			b.imports += "packagefile " + p.ImportPath + "=" + p.Export + "\n"
		}
		// In a symbol's name the dots of a path's last element are escaped.
		last := strings.LastIndexByte(p.ImportPath, '/') + 1
		b.first += p.ImportPath[:last] + strings.ReplaceAll(p.ImportPath[last:], ".", "%2e") + ","
		b.id = p.BuildID
	}
	return b, ownFault(buildToolexec(ctx, t, b.toolexec))
}

// ownFault keeps a failure to build our own code from counting as the user's.
func ownFault(err error) error {
	if text := compileError(""); errors.As(err, &text) {
		return fmt.Errorf("cannot build the bridge between the program and the simulator:\n%s", string(text))
	}
	return err
}

func buildToolexec(ctx context.Context, t tool, binary string) error {
	if _, err := os.Stat(binary); err == nil {
		return nil
	}
	draft, err := os.MkdirTemp(t.dir, "_draft")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	built := filepath.Join(draft, "toolexec")
	if out, err := t.command(ctx, "build", "-ldflags=-s -w", "-o", built, "./toolexec").CombinedOutput(); err != nil {
		return failure(ctx, err, string(out))
	}
	return os.Rename(built, binary)
}

func bridgeModule() (map[string]string, error) {
	files := map[string]string{"go.mod": "module ctrlsim\n\ngo 1.26\n"}
	relocate := strings.NewReplacer("github.com/ctrlsim/ctrlsim/internal/lockstep/", "ctrlsim/", "//go:build "+bridgeTag, "")
	for _, source := range []fs.FS{lockstep.Source, embedded} {
		names, err := fs.Glob(source, "*/*.go")
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			code, err := fs.ReadFile(source, name)
			if err != nil {
				return nil, err
			}
			if !strings.HasSuffix(name, "_test.go") {
				files[name] = relocate.Replace(string(code))
			}
		}
	}
	return files, nil
}
