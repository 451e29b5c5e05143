package process_test

import (
	"cmp"
	"errors"
	"strings"
	"testing"

	"github.com/ctrlsim/ctrlsim/internal/golden"
	"github.com/ctrlsim/ctrlsim/internal/input"
	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel/kerneltest"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/process"
	"github.com/ctrlsim/ctrlsim/sim/internal/stack"
)

// puppet is a process that does nothing until a step tells it to.
type puppet struct {
	process.Process
	launch            process.Launch
	note              kerneltest.Note
	awaits            string
	started, controls bool
}

func (p *puppet) Start() (news bool) { news, p.started = !p.started, true; return news }
func (p *puppet) Terminate()         { p.note("%s gets SIGTERM", p.launch.Peer.Actor) }
func (p *puppet) FilesChanged()      { p.note("%s sees new files", p.launch.Peer.Actor) }
func (p *puppet) Kill()              { p.launch.Peer.Kill() }
func (p *puppet) Leads() bool        { return p.awaits == "" }
func (p *puppet) Awaits() string     { return p.awaits }
func (p *puppet) Controls() bool     { return p.controls }

// stage has a run's supervisors, and plays the timeline and the kubelet.
type stage struct {
	process.Supervisors
	kernel  *kernel.Kernel
	network *network.Network
	note    kerneltest.Note
	// puppets has the latest life of each actor, and containers that of each pod.
	puppets    map[string]*puppet
	containers map[string]cri.Running
}

func (w *stage) supervise(s golden.Step) {
	w.All = append(w.All, process.Supervise(process.Config{
		Kernel: w.kernel, Network: w.network,
		Program: s.Option("program"), Image: s.Option("image"), Replicas: s.Int("replicas"), Optional: s.Has("optional"),
		Emit:   func(e *trace.Event) { w.note("%s %s", e.Words(), e.Object) },
		Report: func(f trace.Finding) { w.note("finding %s, broken: %t: %s", f.Kind, f.Broken, f.Message) },
		Launch: func(l process.Launch) process.Process {
			if last := w.puppets[l.Peer.Actor]; last != nil && !last.launch.Peer.Dead() {
				w.note("WRONG: %s starts beside a predecessor that was not killed", l.Peer.Actor)
			}
			if (l.Container != nil) != (s.Option("image") != "") {
				w.note("WRONG: %s is given the container %v", l.Peer.Actor, l.Container)
			}
			w.puppets[l.Peer.Actor] = &puppet{launch: l, note: w.note, controls: !s.Has("server")}
			return w.puppets[l.Peer.Actor]
		},
	}))
}

func (w *stage) exit(s golden.Step) {
	_, words, _ := strings.Cut(s.Text, ": ")
	w.puppets[s.Word(0)].launch.Exited(map[string]error{
		"error:":       errors.New(words),
		"panic:":       &process.ExitError{Code: 2, Panic: &stack.Panic{Value: words, Frames: []string{"main.main"}}},
		"code":         &process.ExitError{Code: s.Int("is"), LastWords: words},
		"setup:":       process.SetupError{Err: errors.New(words)},
		"setup-panic:": process.SetupError{Err: &stack.Panic{Value: words, Frames: []string{"main.setup"}}},
		"bad-input:":   process.SetupError{Err: input.Errorf("%s", words)},
		"no-work":      process.SetupError{Err: process.ErrNothingToRun},
	}[s.Word(1)])
}

func containerIn(pod string) cri.ID { return cri.ID{Namespace: "shop", Pod: pod, Name: "main"} }

func (w *stage) run(s golden.Step) {
	c := cri.Container{ID: containerIn(s.Word(0)), Image: s.Word(1), Task: s.Has("task"), Ended: func(e cri.Ending) {
		if w.note("the kubelet sees exit code %d in %s %s", e.Code, s.Word(0), e.Message); e.Down != nil {
			w.note("the kubelet is to wait %s", *e.Down)
		}
	}}
	if c.Name = cmp.Or(s.Option("container"), c.Name); w.Runs(c.Image) {
		w.containers[c.Pod] = w.Start(c)
	}
}

func play(t *testing.T, script string) string {
	return kerneltest.Script(t, script, func(k *kernel.Kernel, note kerneltest.Note) kerneltest.Verbs {
		w := &stage{kernel: k, network: network.New(k, nil), note: note, puppets: map[string]*puppet{}, containers: map[string]cri.Running{}}
		return kerneltest.Verbs{
			"supervise": w.supervise, "exit": w.exit, "run": w.run,
			"prepare": func(golden.Step) { w.All[0].Prepare() },
			"begin":   func(golden.Step) { w.Begin() },
			"awaits":  func(s golden.Step) { _, w.puppets[s.Word(0)].awaits, _ = strings.Cut(s.Text, " ") },
			"disturb": func(s golden.Step) { w.puppets[s.Word(0)].launch.Peer.Disturbed = true },
			"refuse": func(s golden.Step) {
				w.puppets[s.Word(0)].launch.Peer.LastRefusal = &trace.Event{At: k.Now(), Call: &trace.Call{Error: s.Word(1)}}
			},
			"restart": func(s golden.Step) {
				if !w.Restart(s.Option("program"), s.Duration("down"), s.Has("graceful")) {
					note("the restart has no effect")
				}
			},
			"terminate": func(s golden.Step) { w.containers[s.Word(0)].Terminate(s.Option("failure")) },
			"kill":      func(s golden.Step) { w.containers[s.Word(0)].Kill() },
			"files":     func(s golden.Step) { w.containers[s.Word(0)].FilesChanged() },
			"release":   func(s golden.Step) { w.Release(containerIn(s.Word(0))) },
			"judge": func(golden.Step) {
				// It waits for the tasks of this moment, as the end of a run does.
				k.After(1, func() { note("=> %d up; %s", len(w.Up()), cmp.Or(w.Idle(), "manager-runs holds")) })
			},
		}
	})
}

func TestManagers(t *testing.T)   { golden.Transcript(t, "testdata/managers.txt", play) }
func TestContainers(t *testing.T) { golden.Transcript(t, "testdata/containers.txt", play) }
