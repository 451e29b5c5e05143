package wire

import (
	"reflect"
	"testing"
)

func TestGoroutines(t *testing.T) {
	const traceback = `goroutine 7 [sleep (durable), 2 minutes, synctest bubble 1]:
time.Sleep(0x3b9aca00)
	/go/src/runtime/time.go:363 +0x165
main.(*R).Reconcile(0x1, {0x2, 0x3})
	/home/a b/main.go:12 +0x1d
example.com/controller.ctrlsimReconcile[...]({0x1})
	/cache/ctrlsim_controller.go:9 +0x1
example.com/controller.work()
	/src/controller.go:5 +0x1

goroutine 9 gp=0x1 m=0 [running]:
ctrlsim/bridge.End()
	/cache/reconciles.go:1 +0x1
main.deferred()
	/src/main.go:2 +0x1
panic({0x1?, 0x2?})
	/go/src/runtime/panic.go:860 +0x13a
main.explode(...)
	/src/main.go:3
created by main.main in goroutine 1
	/src/main.go:4 +0x1
`
	want := []Goroutine{
		{ID: 7, State: "sleep", InBubble: true, Frames: []string{"time.Sleep (time.go:363)", "main.(*R).Reconcile (main.go:12)"}},
		{ID: 9, State: "running", Frames: []string{"main.explode (main.go:3)"}},
	}
	if got := Goroutines(traceback); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}
