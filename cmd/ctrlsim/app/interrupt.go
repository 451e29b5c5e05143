package app

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

var errInterrupted = errors.New("interrupted")

// interrupts decides what an interrupt, a SIGTERM or a hang-up does. While a
// command only reads and computes, it ends the process then and there, so that no
// loader has to watch a context. Once the command has child processes or
// temporary files, it cancels the command's context, and the command cleans up.
type interrupts struct {
	lock     sync.Mutex
	graceful bool
}

// listen returns the commands' context. It calls exit, which must not return, to end the process.
func (i *interrupts) listen(exit func()) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals, repeated := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		// A second interrupt ends the process at once. A second hang-up must not, as
		// a closing terminal sends several, and takes the readers of our pipes with it.
		signal.Notify(repeated, syscall.SIGHUP, syscall.SIGPIPE)
		signal.Stop(signals)
		i.after(func() {
			if !i.graceful {
				exit()
			}
		})
		cancel()
	}()
	return ctx
}

// cleanUpFirst leaves it to the command, from now on, to stop when its context ends.
func (i *interrupts) cleanUpFirst() { i.after(func() { i.graceful = true }) }

// after has an interrupt wait until a short piece of work is done.
func (i *interrupts) after(work func()) {
	i.lock.Lock()
	defer i.lock.Unlock()
	work()
}
