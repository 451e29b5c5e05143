package gobuild

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	firstNoteAfter = 2 * time.Second
	noteEvery      = 15 * time.Second
	// manyPackages is more than an edit usually has compiled again.
	manyPackages = 50
)

// progress takes the output of `go build -v`, and tells of a build that is slow.
type progress struct {
	mutex    sync.Mutex
	packages map[string]bool
	compiled int
	// warned says that a note has told how long a first build takes.
	warned  bool
	partial string
	// other has the lines that name no package.
	other strings.Builder
}

// report writes notes until stop is called.
func (p *progress) report(to io.Writer, name string) (stop func()) {
	if to == nil {
		return func() {}
	}
	done, began := make(chan struct{}), time.Now()
	var reporter sync.WaitGroup
	reporter.Go(func() {
		for wait := firstNoteAfter; ; wait = noteEvery {
			select {
			case <-done:
				return
			case <-time.After(wait):
				fmt.Fprintf(to, "ctrlsim: building %s: %s\n", name, p.note(wait == firstNoteAfter, time.Since(began)))
			}
		}
	})
	return func() {
		close(done)
		reporter.Wait()
	}
}

func (p *progress) note(first bool, elapsed time.Duration) string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	elapsed = elapsed.Round(time.Second)
	switch {
	case first && p.compiled == 0:
		return fmt.Sprintf("%s, finding out what must be compiled", elapsed)
	case p.packages == nil:
		return fmt.Sprintf("%s, fetching modules and compiling the standard library", elapsed)
	case p.compiled == 1:
		return fmt.Sprintf("%s, compiled 1 package so far", elapsed)
	case p.compiled < manyPackages:
		return fmt.Sprintf("%s, compiled %d packages so far", elapsed, p.compiled)
	}
	note := fmt.Sprintf("%s, compiled %d of at most %d packages", elapsed, p.compiled, len(p.packages))
	if !p.warned {
		p.warned, note = true, note+"; a first build takes some minutes, and later ones use Go's build cache"
	}
	return note
}

// expect begins a build of the packages.
func (p *progress) expect(packages []listed) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.packages, p.compiled, p.partial = map[string]bool{}, 0, ""
	p.other.Reset()
	for _, pkg := range packages {
		p.packages[pkg.ImportPath] = true
	}
}

func (p *progress) Write(b []byte) (int, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	lines := strings.Split(p.partial+string(b), "\n")
	lines, p.partial = lines[:len(lines)-1], lines[len(lines)-1]
	for _, line := range lines {
		if p.packages[line] {
			p.compiled++
		} else {
			p.other.WriteString(line + "\n")
		}
	}
	return len(b), nil
}
