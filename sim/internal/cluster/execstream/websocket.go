package execstream

import (
	"bufio"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	"github.com/gorilla/websocket"
	"k8s.io/apimachinery/pkg/util/remotecommand"
)

type webSocketServer struct{ conn *websocket.Conn }

// hijacked is a connection that nothing has been written to.
type hijacked struct {
	*httptest.ResponseRecorder
	conn net.Conn
}

func (h hijacked) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return h.conn, bufio.NewReadWriter(bufio.NewReader(h.conn), bufio.NewWriter(h.conn)), nil
}

func acceptWebSocket(conn net.Conn, request *http.Request, s *session) protocol {
	upgrader := websocket.Upgrader{
		Subprotocols: []string{remotecommand.StreamProtocolV5Name, remotecommand.StreamProtocolV4Name},
		CheckOrigin:  func(*http.Request) bool { return true },
	}
	if !slices.ContainsFunc(websocket.Subprotocols(request), func(name string) bool { return slices.Contains(upgrader.Subprotocols, name) }) {
		refuse(conn, http.StatusBadRequest, "requested protocol(s) are not supported")
		return nil
	}
	// The library wants a GET, and Kubernetes takes any method.
	request = request.Clone(request.Context())
	request.Method = http.MethodGet
	w := hijacked{httptest.NewRecorder(), conn}
	upgraded, err := upgrader.Upgrade(w, request, nil)
	if err != nil {
		refuse(conn, http.StatusBadRequest, err.Error())
		return nil
	}
	close(s.opened)
	return webSocketServer{upgraded}
}

func (p webSocketServer) receive(s *session) error {
	_, message, err := p.conn.ReadMessage()
	switch {
	case err != nil || len(message) == 0:
	case message[0] == remotecommand.StreamStdIn:
		s.feed(message[1:], false)
	case slices.Equal(message, []byte{remotecommand.StreamClose, remotecommand.StreamStdIn}):
		s.feed(nil, true)
	}
	return err
}

// send leaves a broken connection for receive to notice.
func (p webSocketServer) send(to stream, data []byte) {
	for piece := range slices.Chunk(data, frameSize) {
		_ = p.conn.WriteMessage(websocket.BinaryMessage, append([]byte{to}, piece...))
	}
}

func (p webSocketServer) finish() {
	_ = p.conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""), time.Time{})
}
