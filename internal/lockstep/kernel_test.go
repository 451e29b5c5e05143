//go:build patched && linux

package lockstep_test

import (
	"flag"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/gobuild"
	"github.com/ctrlsim/ctrlsim/internal/lockstep"
)

var runs = flag.Int("runs", 20, "how many processes must agree")

var (
	epoch    = time.Date(2031, 3, 4, 5, 0, 0, 0, time.UTC)
	binaries = map[string]string{}
)

const podIP = "10.1.2.3"

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// specFor gives a program of testdata a pod's world.
func specFor(t testing.TB, program string, args ...string) lockstep.Spec {
	if binaries[program] == "" {
		binary, err := gobuild.Build(t.Context(), gobuild.Request{Package: "./testdata/" + program, Progress: os.Stderr})
		if err != nil {
			t.Fatal(err)
		}
		binaries[program] = binary.Path
	}
	return lockstep.Spec{
		Binary: binaries[program], Args: append([]string{"/manager"}, args...), Env: []string{"GREETING=hello"},
		Hostname: "pod-a", IP: podIP, Now: epoch, Seed: 1, Root: t.TempDir(), Direct: []string{"api.*"},
	}
}

// kernel stands in for the simulator. Its network has the program itself, as
// self.example, a host that never answers, and a web server.
type kernel struct {
	t       testing.TB
	process *lockstep.Process
	now     time.Time
	turn    lockstep.Turn
	steps   int
	output  strings.Builder
	said    []lockstep.Message
	pending []lockstep.Message
	// serve answers a request, or leaves it be.
	serve     func(lockstep.Message)
	listeners map[string]int64
	peers     map[int64]int64
}

func start(t testing.TB, spec lockstep.Spec) *kernel {
	k := &kernel{t: t, now: spec.Now, listeners: map[string]int64{}, peers: map[int64]int64{}}
	k.serve = k.serveWeb
	process, turn, err := lockstep.Start(spec)
	k.process = process
	t.Cleanup(process.Kill)
	k.take(turn, err)
	return k
}

func (k *kernel) take(turn lockstep.Turn, err error) {
	k.output.Write(turn.Output)
	if err != nil {
		k.t.Fatalf("%v\n%s", err, &k.output)
	}
	k.turn, k.said = turn, append(k.said, turn.Messages...)
}

func (k *kernel) send(messages ...lockstep.Message) *kernel {
	k.pending = append(k.pending, messages...)
	return k
}

// run goes on for a while, or until the program ends.
func (k *kernel) run(d time.Duration) *kernel {
	for end := k.now.Add(d); k.turn.Exit == nil; k.steps++ {
		for _, m := range k.turn.Messages {
			k.route(m)
		}
		if k.turn.Messages = nil; len(k.pending) == 0 {
			if k.turn.Next.IsZero() || k.turn.Next.After(end) {
				k.now = end
				break
			}
			k.now = k.turn.Next
		}
		in := k.pending
		k.pending = nil
		k.take(k.process.Step(k.now, in))
	}
	return k
}

func (k *kernel) route(m lockstep.Message) {
	host, port, _ := net.SplitHostPort(m.Address)
	switch m.Kind {
	case lockstep.Request:
		k.serve(m)
	case lockstep.Lookup:
		if m.Address == "self.example" {
			k.send(lockstep.Message{Kind: lockstep.Resolved, ID: m.ID, Addresses: []string{podIP}})
		} else {
			k.send(lockstep.Message{Kind: lockstep.Resolved, ID: m.ID, Error: "no such host"})
		}
	case lockstep.Listen:
		k.listeners[port] = m.ID
	case lockstep.Dial:
		k.dial(m.ID, host, port)
	case lockstep.Data, lockstep.Close:
		for port, id := range k.listeners {
			if id == m.ID {
				delete(k.listeners, port)
			}
		}
		if m.ID = k.peers[m.ID]; m.ID != 0 {
			k.send(m)
		}
	default:
	}
}

func (k *kernel) dial(id int64, host, port string) {
	switch listener := k.listeners[port]; {
	case host == "silent.example":
	case host == "nowhere.example":
		k.send(lockstep.Message{Kind: lockstep.Connected, ID: id, Error: "no such host"})
	case listener == 0:
		k.send(lockstep.Message{Kind: lockstep.Connected, ID: id, Error: "connection refused"})
	default:
		k.peers[id], k.peers[-id] = -id, id
		k.send(lockstep.Message{Kind: lockstep.Accept, ID: -id, Listener: listener, Address: podIP + ":50000"},
			lockstep.Message{Kind: lockstep.Connected, ID: id, Address: podIP + ":" + port})
	}
}

func (k *kernel) serveWeb(m lockstep.Message) {
	switch {
	case strings.Contains(m.URL, "/echo"):
		seen := fmt.Sprint(m.Method, " ", m.URL, " ", m.Header["Authorization"])
		k.send(lockstep.Message{Kind: lockstep.Response, ID: m.ID, Status: 201, Header: map[string][]string{"seen": {seen}}, Body: m.Body})
	case strings.Contains(m.URL, "/refused"):
		k.send(lockstep.Message{Kind: lockstep.Response, ID: m.ID, Error: "dial tcp: connect: connection refused"})
	}
}

func (k *kernel) wantOutput(lines ...string) {
	k.t.Helper()
	same(k.t, k.output.String(), strings.Join(lines, "\n")+"\n")
}

func (k *kernel) lastSaid() lockstep.Message { return k.said[len(k.said)-1] }

func same[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%v\nwant\n%v", got, want)
	}
}
