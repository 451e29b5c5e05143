package lockstep

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/lockstep/wire"
)

// Process is a running program. It is not safe for concurrent use.
type Process struct {
	// child is nil once the process has ended.
	child  *child
	now    time.Time
	covers bool
}

var errEnded = errors.New("the program has ended")

// Start runs a program's initializers and main until every goroutine is
// blocked. After an error there is no process, and Turn.Output has its last words.
func Start(spec Spec) (*Process, Turn, error) {
	setup, err := setupMessage(spec)
	if err != nil {
		return nil, Turn{}, err
	}
	c, err := spawn(spec)
	if err != nil {
		return nil, Turn{}, err
	}
	p := &Process{child: c, covers: spec.CoverDir != ""}
	turn, err := p.Step(spec.Now, []Message{setup})
	if err != nil {
		return nil, turn, err
	}
	return p, turn, nil
}

func setupMessage(spec Spec) (Message, error) {
	if spec.Root == "" || spec.Now.Unix() <= 0 {
		return Message{}, errors.New("a program needs a private folder, and a time after 1970")
	}
	settings := wire.Settings{
		Env: spec.Env, Dir: spec.Dir, Hostname: spec.Hostname, IP: spec.IP, Seed: spec.Seed, Root: spec.Root,
		Mounts: slices.Clone(spec.Mounts), HostFiles: spec.HostFiles, Direct: spec.Direct, CoverDir: spec.CoverDir,
	}
	paths := []*string{&settings.Root}
	for i := range settings.Mounts {
		paths = append(paths, &settings.Mounts[i].Source)
	}
	for _, path := range paths {
		var err error
		if *path, err = filepath.Abs(*path); err != nil {
			return Message{}, err
		}
	}
	var body bytes.Buffer
	err := gob.NewEncoder(&body).Encode(settings)
	return Message{Kind: wire.Setup, Body: body.Bytes()}, err
}

// Step moves the program's clock to now, runs the timers that are due, delivers
// the messages, and waits until every goroutine is blocked. A timer whose time is
// before now fires a nanosecond late. An error ends the process, and Turn.Output
// then has its last words.
func (p *Process) Step(now time.Time, in []Message) (Turn, error) {
	if p.child == nil {
		return Turn{}, errEnded
	}
	if now.Before(p.now) {
		p.Kill()
		return Turn{}, fmt.Errorf("the program's clock cannot go back from %s to %s", p.now, now)
	}
	p.now = now
	frame, err := p.child.exchange(wire.Frame{Time: now.UnixNano(), Messages: in})
	turn := Turn{Messages: frame.Messages}
	var last Message
	if n := len(frame.Messages); n > 0 && frame.Messages[n-1].Kind > Observed {
		last, turn.Messages = frame.Messages[n-1], frame.Messages[:n-1]
	}
	switch {
	case errors.Is(err, errEnded) || last.Kind == wire.Ending:
		return p.ended(turn, last.Method)
	case last.Kind == wire.Refused:
		err = withFrames(last.Error, last.Addresses)
	case frame.Time != 0:
		turn.Next = time.Unix(0, frame.Time).In(now.Location())
	}
	if turn.Output = p.child.output(); err != nil {
		p.release()
	}
	return turn, err
}

// ended completes the last turn. The way is empty if the runtime gave the bridge no time to tell.
func (p *Process) ended(turn Turn, way string) (Turn, error) {
	code, err := p.child.wait()
	turn.Output = p.child.output()
	p.release()
	if err != nil {
		return turn, err
	}
	turn.Exit = &Exit{Code: code}
	const crashed = 2 // the runtime's exit code
	if way != wire.EndingExit && code == crashed {
		turn.Exit.Panic, turn.Exit.Frames = readCrash(string(turn.Output))
	}
	return turn, nil
}

// readCrash finds the runtime's report at the end of a program's output.
func readCrash(output string) (value string, frames []string) {
	start := -1
	for _, opening := range []string{"panic: ", "fatal error: "} {
		start = max(start, strings.LastIndex("\n"+output, "\n"+opening))
	}
	if start < 0 { // the program left a line unfinished
		start = max(strings.LastIndex(output, "panic: "), strings.LastIndex(output, "fatal error: "))
	}
	if start < 0 {
		return "", nil
	}
	value, traceback, _ := strings.Cut(output[start:], "\n\n")
	value, _, _ = strings.Cut(strings.TrimPrefix(value, "panic: "), "\n[signal ")
	if all := wire.Goroutines(traceback); len(all) > 0 {
		frames = all[0].Frames
	}
	return strings.TrimSuffix(value, " [recovered, repanicked]"), frames
}

func withFrames(cause string, frames []string) error {
	return errors.New(strings.Join(append([]string{cause}, frames...), "\n    "))
}

// Kill ends the process at once, as SIGKILL does, but saves its coverage. It does nothing to one that has ended.
func (p *Process) Kill() {
	if p == nil || p.child == nil {
		return
	}
	if p.covers {
		_, _ = p.child.exchange(wire.Frame{Messages: []Message{{Kind: wire.Quit}}}) // its answer is to end
	}
	p.release()
}

func (p *Process) release() {
	p.child.close()
	p.child = nil
}
