package supervise

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/gobuild"
	"github.com/ctrlsim/ctrlsim/internal/scratch"
)

// Pool keeps its child processes from one run to the next, if their scenarios have only
// programs. Such a child runs none of the user's code, as each program is a process of its
// own, and to start it costs more than a small run does. The zero Pool is ready for use.
type Pool struct {
	mutex sync.Mutex
	idle  []*worker
	// spoiled says that a child has failed the pool, as each would if the binary prints as it starts.
	spoiled atomic.Bool
}

// Run is as the function of that name. It may be called from many goroutines.
func (p *Pool) Run(ctx context.Context, job Job) Outcome {
	if !job.Source.Codeless || job.Backend != "" || runtime.GOOS != "linux" || !Available() || p.spoiled.Load() {
		return Run(ctx, job)
	}
	w, err := p.take()
	if err != nil {
		return Run(ctx, job)
	}
	last, err := w.run(ctx, job)
	if err != nil || last.Result == nil {
		w.close() // a run that could not finish may have left goroutines behind
	} else {
		p.mutex.Lock()
		p.idle = append(p.idle, w)
		p.mutex.Unlock()
	}
	if err != nil {
		if ctx.Err() == nil {
			p.spoiled.Store(true)
		}
		// Runs repeat, and one with a process to itself tells what went wrong.
		return Run(ctx, job)
	}
	result, err := last.outcome()
	return Outcome{Result: result, Err: err, EndState: last.EndState}
}

func (p *Pool) take() (*worker, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return startWorker()
	}
	w := p.idle[last]
	p.idle = p.idle[:last]
	return w, nil
}

// Close ends the children. No run may be in progress.
func (p *Pool) Close() {
	for _, w := range p.idle {
		w.close()
	}
	p.idle = nil
}

// A worker is a child that makes one run after another. Its records and its output
// share a pipe, so whatever it prints, as when it crashes, spoils its next record.
type worker struct {
	process *os.Process
	// order has what is the same for each run.
	order   order
	orders  io.Writer
	records *json.Decoder
	// close kills it, and removes its folder.
	close func()
}

func startWorker() (*worker, error) {
	binary, err := executable()
	if err != nil {
		return nil, err
	}
	folder, remove, err := scratch.New("ctrlsim-run-")
	if err != nil {
		return nil, err
	}
	from, output, err := os.Pipe()
	if err != nil {
		remove()
		return nil, err
	}
	defer output.Close()
	w := &worker{records: json.NewDecoder(patient{from})}
	cmd := exec.Command(binary)
	cmd.Args, cmd.Env, cmd.SysProcAttr = os.Args[:1], environment(&w.order, "/proc/self/fd/1", folder), attributes(stopSignal(Job{}))
	cmd.Stdout, cmd.Stderr = output, output
	started, ended := make(chan error), make(chan struct{})
	go func() {
		defer close(ended)
		// The kernel signals a child when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		var err error
		if w.orders, err = cmd.StdinPipe(); err == nil {
			err = cmd.Start()
		}
		started <- err
		_ = cmd.Wait() // it ends only by being killed, or with a spoiled record
	}()
	err = <-started
	w.process, w.close = cmd.Process, func() {
		if w.process != nil {
			_ = w.process.Kill() // it may have ended
		}
		<-ended
		_ = from.Close()
		remove()
	}
	if err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

// run returns the completion record of a job. After an error the worker is of no more use.
func (w *worker) run(ctx context.Context, job Job) (last record, err error) {
	stop := context.AfterFunc(ctx, func() { _ = w.process.Kill() })
	w.order.Job, w.order.Built = job, gobuild.Known()
	if err = json.NewEncoder(w.orders).Encode(w.order); err == nil {
		err = w.records.Decode(&last)
	}
	if !stop() {
		return last, ctx.Err()
	}
	if err == nil && !last.Done {
		err = errors.New("the child has printed something")
	}
	return last, err
}

// patient reads a child's records, and gives up once they have long ceased to grow.
type patient struct{ pipe *os.File }

func (p patient) Read(b []byte) (int, error) {
	if err := p.pipe.SetReadDeadline(time.Now().Add(patience * beat)); err != nil {
		return 0, err
	}
	return p.pipe.Read(b)
}
