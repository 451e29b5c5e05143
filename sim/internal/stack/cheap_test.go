package stack

import (
	"slices"
	"strings"
	"testing"
)

func descend(depth int, then func()) {
	if depth == 0 {
		then()
		return
	}
	descend(depth-1, then)
}

func TestAMarkFindsItsGoroutine(t *testing.T) {
	// The runtime leaves out the middle of a deep stack.
	for _, depth := range []int{0, 500} {
		mark, id, done := NewMark(), make(chan int64), make(chan struct{})
		go Marked(mark, func() { descend(depth, func() { id <- ID(); <-done }) })
		want := <-id
		marked := slices.DeleteFunc(All(), func(g Goroutine) bool { return g.Mark != mark })
		if close(done); len(marked) != 1 || marked[0].ID != want {
			t.Errorf("at depth %d these have the mark of goroutine %d: %v", depth, want, marked)
		}
	}
}

func tellOutermost(depth int, name chan<- string) { descend(depth, func() { name <- Outermost() }) }

func TestOutermost(t *testing.T) {
	name := make(chan string)
	go tellOutermost(3, name)
	if got := <-name; !strings.HasSuffix(got, "/stack.tellOutermost") {
		t.Errorf("got %q", got)
	}
	go tellOutermost(100, name)
	if got := <-name; got != "" {
		t.Errorf("deep down, got %q", got)
	}
}
