package execstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/gorilla/websocket"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/httpstream/spdy" //nolint:staticcheck // it is the type that client-go gives
	clientsocket "k8s.io/client-go/transport/websocket"
	"k8s.io/streaming/pkg/httpstream"
)

// Dial opens a connection to the API server.
type Dial = func(ctx context.Context, network, address string) (net.Conn, error)

// WrapTransport is for a rest.Config in the simulator's own process. client-go's executors ignore a
// configuration's transport and dialer, and would open a real socket. But they pass their own round
// trippers through its WrapTransport, and keep using them afterwards, so those are changed in place.
func WrapTransport(dial Dial) func(http.RoundTripper) http.RoundTripper {
	return func(given http.RoundTripper) http.RoundTripper {
		switch own := given.(type) {
		case *spdy.SpdyRoundTripper:
			const pingPeriod = 5 * time.Second // as client-go has it
			if dialing, err := spdy.NewRoundTripperWithConfig(spdy.RoundTripperConfig{PingPeriod: pingPeriod, UpgradeTransport: &http.Transport{DialContext: dial}}); err == nil {
				*own = *dialing
			}
		case *clientsocket.RoundTripper:
			return webSocketClient{own, dial}
		}
		return given
	}
}

// webSocketClient makes the connection that holder would have made.
type webSocketClient struct {
	holder *clientsocket.RoundTripper
	dial   Dial
}

func (c webSocketClient) RoundTrip(request *http.Request) (response *http.Response, err error) {
	const protocols = "Sec-Websocket-Protocol"
	header, address := request.Header.Clone(), *request.URL
	dialer := websocket.Dialer{NetDialContext: c.dial, Subprotocols: header.Values(protocols)}
	header.Del(protocols)
	address.Scheme = "ws"
	if c.holder.Conn, response, err = dialer.DialContext(request.Context(), address.String(), header); !errors.Is(err, websocket.ErrBadHandshake) {
		return response, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // it is in memory
	if status := (metav1.Status{}); json.Unmarshal(body, &status) == nil && status.Code != 0 {
		return nil, &httpstream.UpgradeFailureError{Cause: &apierrors.StatusError{ErrStatus: status}}
	}
	return nil, &httpstream.UpgradeFailureError{Cause: fmt.Errorf("%w (%s): %s", err, response.Status, body)}
}
