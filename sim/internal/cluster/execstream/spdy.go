package execstream

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/moby/spdystream/spdy"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"
)

const protocolHeader = "X-Stream-Protocol-Version"

var streamTypes = map[string]stream{
	corev1.StreamTypeStdin: remotecommand.StreamStdIn, corev1.StreamTypeStdout: remotecommand.StreamStdOut, corev1.StreamTypeStderr: remotecommand.StreamStdErr,
	corev1.StreamTypeError: remotecommand.StreamErr, corev1.StreamTypeResize: remotecommand.StreamResize,
}

// spdyServer works on frames. The library's own server has goroutines that
// take turns in no fixed order, and its bytes would differ from run to run.
type spdyServer struct {
	framer *spdy.Framer
	writer *bufio.Writer
	// lock guards the writer and ids.
	lock lock
	ids  map[stream]spdy.StreamId
	// awaited counts the streams that the client has yet to open. It and stdin are for receive.
	awaited int
	stdin   spdy.StreamId
}

func acceptSPDY(conn net.Conn, request *http.Request, s *session) protocol {
	if !strings.Contains(strings.Join(request.Header.Values(protocolHeader), ","), remotecommand.StreamProtocolV4Name) {
		refuse(conn, http.StatusForbidden, "unable to upgrade: unable to negotiate protocol: server accepts "+remotecommand.StreamProtocolV4Name)
		return nil
	}
	_, err := fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: SPDY/3.1\r\n%s: %s\r\n\r\n", protocolHeader, remotecommand.StreamProtocolV4Name)
	if err != nil {
		return nil
	}
	p := &spdyServer{writer: bufio.NewWriterSize(conn, 2*frameSize), lock: make(lock, 1), ids: map[stream]spdy.StreamId{}}
	for _, wanted := range []bool{true, s.Stdin, s.Stdout, s.Stderr, s.TTY} {
		if wanted {
			p.awaited++
		}
	}
	if p.framer, err = spdy.NewFramer(p.writer, bufio.NewReader(conn)); err != nil {
		return nil
	}
	return p
}

func (p *spdyServer) receive(s *session) error {
	frame, err := p.framer.ReadFrame()
	if err != nil {
		return err
	}
	switch f := frame.(type) {
	case *spdy.SynStreamFrame:
		p.open(f)
		if p.awaited--; p.awaited == 0 {
			close(s.opened)
		}
	case *spdy.DataFrame:
		if f.StreamId == p.stdin {
			s.feed(f.Data, f.Flags&spdy.DataFlagFin != 0)
		}
	case *spdy.PingFrame:
		defer p.lock.hold()()
		p.write(f)
	case *spdy.GoAwayFrame:
		return io.EOF
	}
	return nil
}

func (p *spdyServer) open(f *spdy.SynStreamFrame) {
	defer p.lock.hold()()
	if which, known := streamTypes[f.Headers.Get(corev1.StreamType)]; known && which == remotecommand.StreamStdIn {
		p.stdin = f.StreamId
	} else if known {
		p.ids[which] = f.StreamId
	}
	p.write(&spdy.SynReplyFrame{StreamId: f.StreamId, Headers: http.Header{}})
}

// write leaves a broken connection for receive to notice.
func (p *spdyServer) write(frame spdy.Frame) {
	_ = p.framer.WriteFrame(frame)
	_ = p.writer.Flush()
}

func (p *spdyServer) send(to stream, data []byte) {
	defer p.lock.hold()()
	if id, open := p.ids[to]; open {
		for piece := range slices.Chunk(data, frameSize) {
			p.write(&spdy.DataFrame{StreamId: id, Data: piece})
		}
		p.write(&spdy.DataFrame{StreamId: id, Flags: spdy.DataFlagFin})
		delete(p.ids, to)
	}
}

// finish leaves it to the client to hang up, which it does once its streams have ended.
func (p *spdyServer) finish() {
	for _, rest := range []stream{remotecommand.StreamStdOut, remotecommand.StreamStdErr} {
		p.send(rest, nil)
	}
}
