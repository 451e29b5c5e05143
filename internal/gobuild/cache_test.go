package gobuild

import (
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestOldBinariesDoNotPileUp(t *testing.T) {
	c := cache(t.TempDir())
	store := func(n int) string {
		return must(c.binary(t.Context(), digest(strconv.Itoa(n)), func(output string) error { return os.WriteFile(output, nil, 0o755) }))
	}
	var stored []string
	for n := range 3 * keptBinaries {
		stored = append(stored, store(n))
	}
	if left := len(must(os.ReadDir(c.path("bin")))); left != 2*len(stored) {
		t.Errorf("%d files are left of %d binaries that may be in use", left, len(stored))
	}
	for n, name := range stored {
		used := time.Now().Add(-keptFor - time.Duration(n+1)*time.Minute)
		if err := os.Chtimes(name, used, used); err != nil {
			t.Fatal(err)
		}
	}
	store(-1)
	for n, name := range stored {
		if _, err := os.Stat(name); (err == nil) != (n < keptBinaries-1) {
			t.Errorf("binary %d, by age: %v", n, err)
		}
	}
}

func TestOnlyALargeBuildIsCalledAFirstBuild(t *testing.T) {
	var p progress
	check := func(first bool, want string) {
		t.Helper()
		if note := p.note(first, time.Minute); note != "1m0s, "+want {
			t.Errorf("got %q, want %q", note, want)
		}
	}
	check(true, "finding out what must be compiled")
	p.expect([]listed{{ImportPath: "app"}})
	fmt.Fprintln(&p, "app")
	check(true, "compiled 1 package so far")
	packages := make([]listed, 100)
	for i := range packages {
		packages[i].ImportPath = fmt.Sprint("p", i)
	}
	p.expect(packages)
	for _, pkg := range packages[:60] {
		fmt.Fprintln(&p, pkg.ImportPath)
	}
	check(false, "compiled 60 of at most 100 packages; a first build takes some minutes, and later ones use Go's build cache")
	check(false, "compiled 60 of at most 100 packages")
}

func TestProgressKeepsTheCompilersWords(t *testing.T) {
	var p progress
	p.expect([]listed{{ImportPath: "fmt"}, {ImportPath: "app"}, {ImportPath: "os"}})
	fmt.Fprint(&p, "fmt\nap")
	fmt.Fprint(&p, "p\n# app\n./main.go:1:1: wrong\n")
	if note, other := p.note(false, time.Minute), p.other.String(); note != "1m0s, compiled 2 packages so far" || other != "# app\n./main.go:1:1: wrong\n" {
		t.Errorf("got %q and %q", note, other)
	}
}
