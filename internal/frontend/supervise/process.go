package supervise

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/gobuild"
	"github.com/ctrlsim/ctrlsim/internal/headroom"
	"github.com/ctrlsim/ctrlsim/internal/patched"
	"github.com/ctrlsim/ctrlsim/internal/runopts"
	"github.com/ctrlsim/ctrlsim/internal/scratch"
)

const (
	// patience is the number of beats without an event after which a child is
	// stopped. The run's own watchdog is far quicker; this is for what that
	// cannot see, such as an init function that hangs. Counting beats, and not
	// time, spares a run on a machine that was suspended.
	patience = 120
	// grace is how long a child has to stop its servers or print its stacks.
	grace = 30 * time.Second
	// maxOutput bounds what is kept of a child's output: room for a dump of all goroutines.
	maxOutput = 4 << 20
)

// process is what is known of a child that has ended.
type process struct {
	state      *os.ProcessState
	stalled    bool
	output     string
	last       record
	inProgress []string
}

func spawn(ctx context.Context, o order, beats int) (*process, error) {
	binary, err := executable()
	if err != nil {
		return nil, err
	}
	// It is the child's temporary folder too, which a child that is killed cannot clear.
	folder, remove, err := scratch.New("ctrlsim-run-")
	if err != nil {
		return nil, err
	}
	defer remove()
	records, err := os.Create(filepath.Join(folder, "records"))
	if err != nil {
		return nil, err
	}
	defer records.Close()

	env := environment(&o, records.Name(), folder)
	o.Built = gobuild.Known()
	stdin, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	var output tail
	cmd := exec.CommandContext(ctx, binary)
	cmd.Args, cmd.Env, cmd.SysProcAttr = os.Args[:1], env, attributes(stopSignal(o.Job))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(stdin), &output, &output
	cmd.Cancel = func() error { return cmd.Process.Signal(stopSignal(o.Job)) }
	cmd.WaitDelay = beat // for a program that the controller started, and that holds the output open
	if o.Job.Backend == runopts.Envtest {
		cmd.WaitDelay = grace
	}

	// The kernel signals a child when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		if ctx.Err() != nil {
			return &process{}, nil
		}
		return nil, err
	}
	ended, stalled := make(chan struct{}), make(chan bool)
	go func() { stalled <- watch(cmd.Process, records, beats, ended) }()
	_ = cmd.Wait() // the records and the state say more than its error
	close(ended)
	p := &process{state: cmd.ProcessState, stalled: <-stalled, output: output.String()}
	p.last, p.inProgress = readRecords(records)
	return p, nil
}

// environment returns a child's, and notes in its order what that sets.
func environment(o *order, records, folder string) []string {
	// Whatever asks for a kubeconfig before the run has begun finds an empty one.
	env := append(os.Environ(), recordVariable+"="+records, "TMPDIR="+folder, "KUBECONFIG="+os.DevNull, "KUBERNETES_SERVICE_HOST=")
	if o.Job.Backend == runopts.Envtest {
		return env
	}
	if os.Getenv("GOMAXPROCS") == "" {
		env = append(env, "GOMAXPROCS=1")
		// On one processor, collecting beside the run only costs time and memory.
		// But a pause would reorder the patched build's goroutines. A later setting wins.
		if !patched.Enabled {
			env = append(env, "GODEBUG=gcstoptheworld=1,"+os.Getenv("GODEBUG"))
		}
	}
	if o.TunedGC = os.Getenv("GOGC") == ""; o.TunedGC {
		env = append(env, fmt.Sprint("GOGC=", headroom.Pace))
	}
	return env
}

// watch stops a child whose records no longer grow, and reports whether it did.
func watch(child *os.Process, records *os.File, beats int, ended <-chan struct{}) bool {
	ticker := time.NewTicker(beat)
	defer ticker.Stop()
	var size int64
	for silent := 0; silent < beats; silent++ {
		select {
		case <-ended:
			return false
		case <-ticker.C:
		}
		if info, err := records.Stat(); err == nil && info.Size() != size {
			size, silent = info.Size(), -1
		}
	}
	_ = child.Signal(syscall.SIGQUIT) // upon which Go prints every stack
	select {
	case <-ended:
	case <-time.After(grace):
		_ = child.Kill()
	}
	return true
}

func stopSignal(job Job) syscall.Signal {
	if job.Backend == runopts.Envtest {
		return syscall.SIGTERM
	}
	return syscall.SIGKILL
}

// tail keeps the last maxOutput bytes that are written to it.
type tail struct{ data []byte }

func (t *tail) Write(p []byte) (int, error) {
	if t.data = append(t.data, p...); len(t.data) > 2*maxOutput {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-maxOutput:])]
	}
	return len(p), nil
}

func (t *tail) String() string { return string(t.data[max(0, len(t.data)-maxOutput):]) }
