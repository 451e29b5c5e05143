// Source checks a package's own tests by mutation: it makes small wrong changes to the
// package's source, one at a time, and lists those that no test notices.
//
//	go run ./test/mutation/source -sample 10 -seed 1 ./sim/internal/kernel
//
// A mutant negates a condition, moves the boundary of a comparison, or drops a statement.
// All mutants of a package are compiled into one test binary, through go test -overlay,
// each behind a switch that an environment variable sets. So the checkout is never
// changed, and a mutant costs one run of the tests and no build.
//
// A survivor is a place to look and no verdict, since some mutants change nothing that
// can be seen. The exit code is therefore 0 unless the check itself could not be made.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

func main() {
	size := flag.Int("sample", 10, "how many mutants of each package to try; 0 is all")
	seed := flag.Int("seed", 1, "chooses the sample")
	timeout := flag.Duration("timeout", 30*time.Second, "how long a mutant's tests may take before they count as hung")
	flag.Parse()
	if log.SetFlags(0); flag.NArg() == 0 || *size < 0 {
		log.Fatal("usage: source [-sample N] [-seed N] [-timeout D] FOLDER...")
	}
	var killed, tried int
	for _, folder := range flag.Args() {
		k, n, err := check(folder, *size, *seed, *timeout)
		if err != nil {
			log.Fatalf("%s: %v", folder, err)
		}
		killed, tried = killed+k, tried+n
	}
	fmt.Printf("total: %d of %d killed\n", killed, tried)
}

// check tries a sample of one package's mutants.
func check(folder string, size, seed int, timeout time.Duration) (killed, tried int, err error) {
	p, err := read(folder)
	if err != nil {
		return 0, 0, err
	}
	scratch, err := os.MkdirTemp("", "mutants")
	if err != nil {
		return 0, 0, err
	}
	defer os.RemoveAll(scratch)
	binary, err := build(p, scratch)
	if err != nil {
		return 0, 0, err
	}
	test := func(id int) (output []byte, hung bool, err error) {
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		cmd := exec.CommandContext(ctx, binary, "-test.failfast")
		cmd.Dir, cmd.Env = folder, append(os.Environ(), fmt.Sprint(switchVariable, "=", id))
		output, err = cmd.CombinedOutput()
		return output, ctx.Err() != nil, err
	}
	// Tests that fail anyway would kill every mutant.
	if output, _, err := test(0); err != nil {
		return 0, 0, fmt.Errorf("the tests fail with no mutant: %w\n%s", err, output)
	}
	chosen := p.sample(size, seed)
	for _, m := range chosen {
		switch _, hung, err := test(m.id); {
		case err == nil:
			fmt.Println("survived:", m)
			continue
		case hung:
			fmt.Println("killed, since the tests hung:", m)
		}
		killed++
	}
	fmt.Printf("%s: %d of %d killed, in a sample from %d\n", folder, killed, len(chosen), len(p.mutants))
	return killed, len(chosen), nil
}

// build returns a test binary that holds every mutant of a package.
func build(p *source, scratch string) (binary string, err error) {
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for name, text := range p.switched() {
		overlay.Replace[name] = filepath.Join(scratch, filepath.Base(name))
		if err := os.WriteFile(overlay.Replace[name], text, 0o600); err != nil {
			return "", err
		}
	}
	data, err := json.Marshal(overlay)
	if err != nil {
		return "", err
	}
	list, binary := filepath.Join(scratch, "overlay.json"), filepath.Join(scratch, "mutants.test")
	if err := os.WriteFile(list, data, 0o600); err != nil {
		return "", err
	}
	if output, err := exec.Command("go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-overlay", list, "-o", binary, p.folder).CombinedOutput(); err != nil {
		return "", fmt.Errorf("go test -c: %w\n%s", err, output)
	}
	if _, err := os.Stat(binary); err != nil {
		return "", fmt.Errorf("it has no tests: %w", err)
	}
	return binary, nil
}
