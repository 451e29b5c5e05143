//go:build ctrlsim_bridge

package bridge

import (
	"bytes"
	"encoding/gob"
	"errors"
	"runtime"

	"github.com/ctrlsim/ctrlsim/internal/lockstep/wire"
)

func answer(question *wire.Message) wire.Message {
	var body bytes.Buffer
	var err error
	encode := gob.NewEncoder(&body).Encode
	runtime.CtrlsimKeepDraws(func() {
		switch question.Method {
		case wire.AskControllers:
			err = encode(listControllers())
		case wire.AskStacks:
			err = encode(stacks())
		case wire.AskGather:
			err = collect(func() error { return encode(gather(question.Addresses)) })
		case wire.AskDescribed:
			err = collect(func() error { return encode(described()) })
		}
	})
	if err != nil {
		return wire.Message{Kind: wire.Answer, Error: err.Error()}
	}
	return wire.Message{Kind: wire.Answer, Body: body.Bytes()}
}

// collect runs the program's collectors, which must finish without the simulator and without time.
func collect(f func() error) error {
	err := errors.New("not modelled: a Prometheus collector of the program waits for a call, a timer or a lock, so its series cannot be read without changing the run")
	go func() { err = f() }()
	runtime.CtrlsimWait()
	return err
}

func stacks() map[int64]wire.Stack {
	all := map[int64]wire.Stack{}
	if len(running) == 0 {
		return all
	}
	byID := map[uint64]wire.Goroutine{}
	for _, g := range goroutines() {
		byID[g.ID] = g
	}
	for id, r := range running {
		g := byID[r.goroutine]
		all[id] = wire.Stack{Frames: g.Frames, Sleeping: g.State == "sleep"}
	}
	return all
}
