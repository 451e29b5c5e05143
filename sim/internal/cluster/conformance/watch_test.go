//go:build envtest

package conformance

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"net/http"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// watchPair is one watch on both servers.
type watchPair struct {
	c        *pair
	path     string
	protobuf bool
	theirs   chan []byte
	// ours holds the frames that have not been compared yet. A nil one is the end of the watch.
	ours [][]byte
}

// watch opens a watch on both servers. The end of the case compares its events.
func (c *pair) watch(path string, options ...option) *watchPair {
	c.t.Helper()
	w := &watchPair{c: c, path: path, theirs: make(chan []byte, 1<<14)}
	ours := c.serve(c.prepare(simulatedSide, "GET", path, "", options), func(e apiserver.WatchEvent) {
		if len(e.Frame) > 0 {
			w.ours = append(w.ours, e.Frame)
		}
		if e.Last {
			w.ours = append(w.ours, nil)
		}
	})
	ctx, stop := context.WithCancel(context.Background())
	c.t.Cleanup(stop)
	var theirs *http.Response
	opened := soon(func() bool {
		var err error
		//nolint:bodyclose // receive closes it
		if theirs, err = suite.admin.Do(c.prepare(realSide, "GET", path, "", options).http(suite.env.Config.Host).WithContext(ctx)); err != nil {
			c.t.Fatal(err)
		}
		// The watch cache of a new kind answers 429 until it is ready.
		return theirs.StatusCode != http.StatusTooManyRequests || theirs.Body.Close() != nil
	})
	if !opened || theirs.StatusCode != http.StatusOK {
		c.t.Fatalf("watching %s: the real server answers %d", path, theirs.StatusCode)
	}
	c.compare("watching "+path, theirs.Header.Get("Content-Type"), ours.Header.Get("Content-Type"))
	w.protobuf = strings.Contains(theirs.Header.Get("Content-Type"), "protobuf")
	go w.receive(theirs.Body)
	c.watches = append(c.watches, w)
	return w
}

func (w *watchPair) receive(body io.ReadCloser) {
	defer body.Close()
	defer close(w.theirs)
	for stream := bufio.NewReader(body); ; {
		var frame []byte
		var err error
		if !w.protobuf {
			frame, err = stream.ReadBytes('\n')
		} else if frame, err = stream.Peek(4); err == nil {
			frame = make([]byte, 4+binary.BigEndian.Uint32(frame))
			_, err = io.ReadFull(stream, frame)
		}
		if err != nil {
			return
		}
		w.theirs <- frame
	}
}

// compare takes as many events from the real server as the simulated one has
// sent, and returns their types. An event too many at the very end shows in the
// resourceVersion of the stored object.
func (w *watchPair) compare() (types []string) {
	for ; len(w.ours) > 0 && len(w.c.differences) == 0; w.ours = w.ours[1:] {
		theirs := map[string]any{"type": "nothing"}
		select {
		case frame := <-w.theirs:
			theirs = w.event(realSide, frame)
		case <-time.After(patience):
		}
		w.c.compare("watching "+w.path, theirs, w.event(simulatedSide, w.ours[0]))
		types = append(types, theirs["type"].(string))
	}
	return types
}

// expect compares the events so far, which must be of the given types.
func (w *watchPair) expect(types string) {
	w.c.t.Helper()
	if got := strings.Join(w.compare(), " "); got != types && len(w.c.differences) == 0 {
		w.c.t.Fatalf("watching %s: got the events %q, want %q", w.path, got, types)
	}
}

func (w *watchPair) event(s side, frame []byte) map[string]any {
	if frame == nil {
		return map[string]any{"type": "end"}
	}
	var event metav1.WatchEvent
	var err error
	if w.protobuf {
		err = event.Unmarshal(frame[4:])
	} else {
		err = json.Unmarshal(frame, &event)
	}
	if err != nil {
		w.c.t.Fatalf("watching %s: %v in %q", w.path, err, frame)
	}
	object := decode(event.Object.Raw)
	if event.Type == "BOOKMARK" {
		// Other cases move the real server's revision on.
		delete(object["metadata"].(map[string]any), "resourceVersion")
	}
	return map[string]any{"type": event.Type, "object": w.c.normalize(s, object)}
}
