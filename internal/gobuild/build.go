// Package gobuild builds a user's main package into a program that package
// lockstep can run: in the user's own module, at its own versions, and without
// writing to it.
//
// Three things set the result apart from that of `go build`. The standard
// library is patched (package overlay). The bridge is linked in. And a few
// packages of controller-runtime, client-go and Prometheus are compiled from
// edited copies, which call the bridge. An overlay cannot reach the module
// cache, so the last two are the work of the command in the folder toolexec.
package gobuild

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/overlay"
)

// Request names a main package, and says how to build it.
type Request struct {
	// Dir is where the go command runs. Package is "." if empty.
	Dir, Package string
	Tags         []string
	LDFlags      string
	// Cover counts the statements of the package's module.
	Cover bool
	// Progress, if set, gets a line now and then while a build is slow.
	Progress io.Writer
}

// Binary is a built program.
type Binary struct {
	Path string
	// Lacks lists the figures that this build cannot give: "errors", "metrics" or "reconciles".
	Lacks []string
	// Queueless says that the program has no work queue, and so no reconcile to miss.
	Queueless bool
}

// Build builds the program, or finds it in the cache. A compile error matches
// input.ErrBad, and has the compiler's words.
func Build(ctx context.Context, r Request) (Binary, error) {
	built, err := buildWithReceipt(ctx, r)
	return built.Binary, err
}

func buildWithReceipt(ctx context.Context, r Request) (receipt, error) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		return receipt{}, fmt.Errorf("not modelled: programs run only on linux/amd64 and linux/arm64, and this is %s/%s", runtime.GOOS, runtime.GOARCH)
	}
	b := &builder{Request: r}
	b.Package = cmp.Or(r.Package, ".")
	name := b.Package
	if strings.HasPrefix(name, ".") { // else it is an import path
		name = filepath.Join(filepath.Base(b.Dir), name)
	}
	defer b.progress.report(r.Progress, name)()
	err := b.prepare(ctx)
	var built receipt
	if err == nil {
		// The state is taken first, so that an edit during the build leads to another.
		built.Folders = b.sourceFolders()
		built.State = stateOf(built.Folders)
		built.Binary, err = b.build(ctx)
	}
	if text := compileError(""); errors.As(err, &text) {
		err = cmp.Or(b.needsCgo(ctx, string(text)), err)
	}
	return built, err
}

type builder struct {
	Request
	tool     tool
	cache    cache
	bridge   bridge
	progress progress
	// packages ends with the main package.
	packages []listed
}

func (b *builder) prepare(ctx context.Context) (err error) {
	if b.Dir, err = filepath.Abs(b.Dir); err != nil {
		return err
	}
	if info, err := os.Stat(b.Dir); err != nil || !info.IsDir() {
		return input.Errorf("cannot build %s in %s, which is no folder", b.Package, b.Dir)
	}
	if b.cache, err = userCache(); err != nil {
		return err
	}
	b.tool = tool{dir: b.Dir, tags: b.Tags}
	if b.tool.Go, err = overlay.Find(ctx, b.Dir); err != nil {
		return err
	}
	var both sync.WaitGroup
	var bridgeErr error
	bridgeCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	both.Go(func() { b.bridge, bridgeErr = buildBridge(bridgeCtx, b.tool, b.cache) })
	if err = b.listPackages(ctx); err != nil {
		cancel()
	}
	both.Wait()
	return cmp.Or(err, bridgeErr)
}

func (b *builder) listPackages(ctx context.Context) (err error) {
	if b.packages, err = b.tool.list(ctx, b.Package, listedFields); err != nil {
		return err
	}
	named := slices.DeleteFunc(slices.Clone(b.packages), func(p listed) bool { return p.DepOnly })
	if len(named) != 1 {
		return input.Errorf("%s matches %d packages in %s, and a program is one main package", b.Package, len(named), b.Dir)
	} else if named[0].Name != "main" {
		return input.Errorf("%s is package %s, and a program is a main package", named[0].ImportPath, named[0].Name)
	}
	return nil
}

func (b *builder) build(ctx context.Context) (Binary, error) {
	marks, err := b.hook()
	if err != nil {
		return Binary{}, err
	}
	key := b.key()
	path, err := b.cache.binary(ctx, key, func(output string) error {
		for {
			err := b.compile(ctx, output, marks)
			// A hook can fit the text of an unknown version, and still not compile.
			broken := slices.IndexFunc(marks, func(m mark) bool { return err != nil && strings.Contains(err.Error(), "# "+m.pkg+"\n") })
			if broken < 0 {
				return err
			}
			marks = slices.Delete(marks, broken, broken+1)
		}
	})
	if err != nil {
		return Binary{}, err
	}
	_, queues := b.find(workqueuePackage)
	return Binary{Path: path, Lacks: b.lacks(marks), Queueless: !queues}, nil
}

// A mark has the compiler take a package's hooked files from a folder.
type mark struct{ pkg, folder string }

func (m mark) flag() string { return "-ctrlsim=" + filepath.Base(m.folder) }

func (b *builder) find(pkg string) (listed, bool) {
	if i := slices.IndexFunc(b.packages, func(p listed) bool { return p.ImportPath == pkg }); i >= 0 {
		return b.packages[i], true
	}
	return listed{}, false
}

// hook writes the hooked files of each package whose hook fits.
func (b *builder) hook() (marks []mark, err error) {
	for _, h := range hooks {
		p, imported := b.find(h.pkg)
		if !imported {
			continue
		}
		files, unknownVersion := h.apply(p)
		if unknownVersion != nil {
			continue
		}
		folder, err := b.cache.folder("hooks", files)
		if err != nil {
			return nil, err
		}
		marks = append(marks, mark{h.pkg, folder})
	}
	return marks, nil
}

func (b *builder) lacks(marks []mark) (figures []string) {
	for _, h := range hooks {
		// Without any work queue, a count of zero reconciles would say nothing.
		_, needed := b.find(h.pkg)
		if (needed || h.pkg == workqueuePackage) && !slices.ContainsFunc(marks, func(m mark) bool { return m.pkg == h.pkg }) {
			figures = append(figures, h.gives...)
		}
	}
	slices.Sort(figures)
	return slices.Compact(figures)
}

func (b *builder) compile(ctx context.Context, output string, marks []mark) error {
	// The bridge's ID makes the go command link again when only the bridge has changed.
	folder, err := b.cache.folder("hooks", map[string]string{
		"ctrlsim_bridge.go": fmt.Sprintf("package main\n\nimport _ %q // %s\n", bridgePackage, b.bridge.id),
	})
	if err != nil {
		return err
	}
	args := []string{
		"-v", "-o", output, "-toolexec='" + b.bridge.toolexec + "'", "-gcflags=" + mark{folder: folder}.flag(),
		"-ldflags=-s -w " + b.LDFlags + " -X=runtime.ctrlsimFirst=" + b.bridge.first,
	}
	for _, m := range marks {
		args = append(args, "-gcflags="+m.pkg+"="+m.flag())
	}
	if b.Cover {
		args = append(args, "-covermode=atomic")
		if module := b.packages[len(b.packages)-1].Module; module != nil && !module.Main {
			args = append(args, "-coverpkg="+module.Path+"/...")
		}
	}
	cmd := b.tool.with("CTRLSIM_HOOKS="+b.cache.path("hooks"), "CTRLSIM_IMPORTS="+b.bridge.imports).command(ctx, "build", append(args, "--", b.Package)...)
	b.progress.expect(b.packages)
	cmd.Stderr = &b.progress
	if err := cmd.Run(); err != nil {
		return failure(ctx, err, b.progress.other.String())
	}
	return nil
}

// needsCgo returns an error if a package that the compiler's text names has files that need cgo.
func (b *builder) needsCgo(ctx context.Context, text string) error {
	packages, _ := b.tool.with("CGO_ENABLED=1").list(ctx, b.Package, listedFields, "-e") // without a list, the text must do
	for _, p := range packages {
		named := strings.Contains(text, "# "+p.ImportPath+"\n") || strings.Contains(text, "exclude all Go files in "+p.Dir) ||
			strings.Contains(text, "undefined: "+p.Name+".")
		if named && !p.Standard && len(p.CgoFiles) > 0 {
			return fmt.Errorf("not modelled: package %s needs cgo, and programs are built with CGO_ENABLED=0:\n%s", p.ImportPath, text)
		}
	}
	return nil
}
