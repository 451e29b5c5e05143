package cluster

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/wire"
)

// serverWatchTimeout is the least time after which a real server ends a watch
// that asks for no timeout; the most is twice that.
const serverWatchTimeout = 30 * time.Minute

// watch carries the events of one watch to its client, each after its lag and in
// order. It is also the body of the response.
type watch struct {
	endpoint *endpoint
	peer     *network.Peer
	ctx      context.Context
	request  *apiserver.Request

	watched trace.Ref
	key     chance.Key
	stop    func()
	sent    int64
	// bookmark is nil unless the watch allows them. reflector says that its client is one of client-go's.
	bookmark  func(always bool)
	reflector bool
	// due is when the latest event reaches the client.
	due   time.Duration
	ended bool

	// mutex guards what the client's goroutine reads.
	mutex       sync.Mutex
	frames      [][]byte
	eof, closed bool
	readable    chan struct{}
}

// open follows the server's acceptance of the watch.
func (w *watch) open(call *network.Call, accepted *apiserver.Response) {
	k := w.endpoint.config.Kernel
	w.watched, w.key, w.stop, w.due = call.Event.Object, call.Key, accepted.Stop, call.Event.Call.Ends
	w.endpoint.watches = append(slices.DeleteFunc(w.endpoint.watches, (*watch).gone), w)
	w.traceOpening()
	w.bookmark, w.reflector = accepted.Bookmark, call.Caller.Informer || accepted.Timeout > 0 && w.request.Query.Has("allowWatchBookmarks")
	w.endpoint.scheduleBookmarks()
	switch {
	case w.reflector:
		// A reflector resumes a watch that times out, with nothing to show for it
		// but the cost. Other code has to cope with the end of its watch.
	case accepted.Timeout > 0:
		k.After(accepted.Timeout, w.end)
	default:
		k.After(time.Duration((1+w.key.With("timeout").Float())*float64(serverWatchTimeout)).Round(time.Second), w.end)
	}
}

// send is the server's Watcher.
func (w *watch) send(event apiserver.WatchEvent) {
	k := w.endpoint.config.Kernel
	if w.stop == nil {
		w.deliver(event) // the events that open a watch come with the reply
		return
	}
	if w.gone() {
		w.traceClosing()
		k.After(0, w.end) // the server cannot be called from here
		return
	}
	w.due = max(w.due, k.Now()+w.lag(event))
	change := w.changeIn(event)
	k.At(w.due, func() {
		if !w.ended {
			w.traceDelivery(change)
			if !event.Periodic {
				w.endpoint.news.delivered(w, event.Frame)
			}
			w.deliver(event)
		}
	})
}

// lag draws none for a periodic bookmark, so that the events around it come when they would without it.
func (w *watch) lag(event apiserver.WatchEvent) time.Duration {
	if event.Periodic {
		return 0
	}
	w.sent++
	key := w.key.Int(w.sent)
	lag := w.endpoint.config.WatchLag.Draw(key)
	if !w.peer.Exempt && len(event.Frame) > 0 {
		lag += w.endpoint.config.Network.Faults.WatchLag(w.peer.Actor, func() trace.Ref { return w.objectOf(event.Frame) }, key, w.endpoint.config.Kernel.Now())
	}
	return lag
}

func (w *watch) objectOf(frame []byte) trace.Ref {
	ref := w.watched
	if object := wire.FramedObject(frame); object != nil {
		ref.Namespace, ref.Name = wire.Names(object)
	}
	return ref
}

// progress keeps the watchdog from taking a large first list, which is sent and
// read within one turn of the kernel, for a controller that spins.
func (w *watch) progress() { w.endpoint.config.Kernel.Progress.Add(1) }

func (w *watch) deliver(event apiserver.WatchEvent) {
	w.progress()
	w.mutex.Lock()
	if len(event.Frame) > 0 {
		w.frames = append(w.frames, event.Frame)
	}
	w.eof = w.eof || event.Last
	w.mutex.Unlock()
	w.signal()
}

// end closes the watch from the server's side. Events on their way are lost.
func (w *watch) end() {
	if w.ended {
		return
	}
	if w.ended = true; w.stop != nil {
		w.stop()
	}
	w.deliver(apiserver.WatchEvent{Last: true})
}

func (w *watch) gone() bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.eof || w.closed || w.ctx.Err() != nil || w.peer.Dead()
}

// DropWatches cuts the watches that a fault chooses, one at a time. The server
// forgets its history, so that a client that has missed anything must list again.
func (c *Cluster) DropWatches(fault *network.Fault) {
	for _, w := range c.endpoint.watches {
		if !w.gone() && !w.peer.Exempt && fault.Drops(w.peer.Actor, w.watched, w.key, c.config.Kernel.Now()) {
			c.server.Compact()
			c.config.Kernel.After(0, w.end)
		}
	}
}

func (w *watch) signal() {
	select {
	case w.readable <- struct{}{}:
	default:
	}
}

func (w *watch) Read(p []byte) (int, error) {
	for {
		if n, err := w.take(p); n > 0 || err != nil || len(p) == 0 {
			return n, err
		}
		select {
		case <-w.readable:
		case <-w.ctx.Done():
			return 0, w.ctx.Err()
		case <-w.peer.Life().Done():
			return 0, context.Canceled
		}
	}
}

// NextFrames waits for events, and returns all that have come.
func (w *watch) NextFrames() ([]byte, error) {
	var first [1]byte
	if _, err := w.Read(first[:]); err != nil {
		return nil, err
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	frames := slices.Concat(append([][]byte{first[:]}, w.frames...)...)
	w.frames = nil
	return frames, nil
}

// ReadsStopAtEvents makes a watch a wire.Lines.
func (*watch) ReadsStopAtEvents() {}

func (w *watch) take(p []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.closed || len(w.frames) == 0 && w.eof {
		return 0, io.EOF
	}
	if len(w.frames) == 0 {
		return 0, nil
	}
	n := copy(p, w.frames[0])
	if w.frames[0] = w.frames[0][n:]; len(w.frames[0]) == 0 {
		w.frames[0], w.frames = nil, w.frames[1:]
		w.progress()
	}
	return n, nil
}

func (w *watch) Close() error {
	w.mutex.Lock()
	w.closed, w.frames = true, nil
	w.mutex.Unlock()
	w.signal()
	return nil
}
