package outbound

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"io"
	"net/http"
	"net/netip"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// largestEvent is more than any watch event of an object that a server would take.
const largestEvent = 16 << 20

// Stream is the open answer to a watch.
type Stream struct {
	client *Client
	conn   *connection
	body   *bufio.Reader
	// values reads body, and is nil if that is in protobuf.
	values *json.Decoder
	closed chan struct{}
}

// Watch is Do for a request whose answer does not end. If that is not 200, it returns the body and no stream.
func (c *Client) Watch(to Server, locate func() (netip.AddrPort, error), request *http.Request) (response *http.Response, body []byte, _ *Stream, err error) {
	conn, err := c.dial(to, locate)
	if err != nil {
		return nil, nil, nil, err
	}
	c.kernel.Await(conn.key, func() {
		defer context.AfterFunc(request.Context(), func() { _ = conn.raw.Close() })()
		if err = request.Write(conn.secured); err == nil {
			response, err = http.ReadResponse(conn.reader, request) //nolint:bodyclose // it ends with the connection
		}
		if err == nil && response.StatusCode != http.StatusOK {
			body, err = io.ReadAll(response.Body)
		}
	})
	if err != nil || response.StatusCode != http.StatusOK {
		c.close(conn.raw)
		return response, body, nil, hungUp(err)
	}
	s := &Stream{client: c, conn: conn, body: bufio.NewReader(response.Body), closed: make(chan struct{})}
	if !strings.HasPrefix(response.Header.Get("Content-Type"), runtime.ContentTypeProtobuf) {
		s.values = json.NewDecoder(s.body)
	}
	return response, nil, s, nil
}

// Follow has a task take each event as it is on the wire, and then nil when the server ends the watch.
func (s *Stream) Follow(take func(event []byte)) {
	s.client.streams[s] = true
	go func() {
		for more := true; more; {
			event, taken := s.next(), make(chan struct{})
			// One at a time, as tasks that are posted together have no order.
			s.client.kernel.Post(s.conn.key, func() {
				if close(taken); s.client.streams[s] {
					take(event)
				}
			})
			select {
			case <-taken:
				more = event != nil
			case <-s.closed:
				return
			}
		}
	}()
}

// next returns nil at the end, and for an event that is cut short.
func (s *Stream) next() []byte {
	if s.values != nil {
		var event json.RawMessage
		if s.values.Decode(&event) != nil {
			return nil
		}
		var line bytes.Buffer
		_ = json.Compact(&line, event) // it has just been read as JSON
		return append(line.Bytes(), '\n')
	}
	head, err := s.body.Peek(4)
	if err != nil || binary.BigEndian.Uint32(head) > largestEvent {
		return nil
	}
	event := make([]byte, 4+binary.BigEndian.Uint32(head))
	if _, err := io.ReadFull(s.body, event); err != nil {
		return nil
	}
	return event
}

// Close hangs up. Nothing is taken afterwards.
func (s *Stream) Close() {
	if s.client.streams[s] {
		delete(s.client.streams, s)
		close(s.closed)
		s.client.close(s.conn.raw)
	}
}
