//go:build ctrlsim_bridge

// Command toolexec is what `go build -toolexec` runs in place of each tool while
// it builds a program. It gives the compiler the hooked files of a package that
// is marked with -ctrlsim=NAME, and lets compiler and linker find the bridge.
//
// The mark is part of the package's key in Go's build cache, and the compiler
// itself rejects it. So no other build can get a hooked package, and all
// unmarked packages are shared with other patched builds.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

func main() {
	args := os.Args[1:]
	var err error
	switch filepath.Base(args[0]) {
	case "compile":
		args, err = compile(args)
	case "link":
		err = link(args)
	}
	if err == nil {
		err = syscall.Exec(args[0], args, os.Environ())
	}
	fmt.Fprintln(os.Stderr, "ctrlsim:", err)
	os.Exit(1)
}

func compile(args []string) ([]string, error) {
	const mark = "-ctrlsim="
	at := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, mark) })
	if at < 0 {
		return args, nil
	}
	dir := filepath.Join(os.Getenv("CTRLSIM_HOOKS"), args[at][len(mark):])
	args = slices.Delete(args, at, at+1)
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		hooked := filepath.Join(dir, file.Name())
		if strings.HasPrefix(file.Name(), "ctrlsim") {
			args = append(args, hooked)
		} else if i := slices.IndexFunc(args, func(arg string) bool { return filepath.Base(arg) == file.Name() }); i >= 0 {
			args[i] = hooked
		} else {
			return nil, fmt.Errorf("the compiler was not given %s", file.Name())
		}
	}
	return args, addImports(args)
}

func link(args []string) error {
	for i, arg := range args {
		// A go line below 1.23 asks for the old timers, which a bubble cannot have.
		if strings.HasPrefix(arg, "-X=runtime.godebugDefault=") {
			args[i] = strings.ReplaceAll(arg, "asynctimerchan=1", "asynctimerchan=0")
		}
	}
	return addImports(args)
}

// addImports adds the bridge, and the packages that it needs, to the tool's import configuration.
func addImports(args []string) error {
	at := slices.Index(args, "-importcfg") + 1
	if at == 0 {
		return nil
	}
	own, err := os.ReadFile(args[at])
	if err != nil {
		return err
	}
	// Of two lines for one package the later counts.
	args[at] += ".ctrlsim"
	return os.WriteFile(args[at], append([]byte(os.Getenv("CTRLSIM_IMPORTS")), own...), 0o644)
}
