// Package execstream owns the two protocols in which client-go's remotecommand speaks to
// pods/exec: SPDY and WebSocket. It knows nothing of what a command means.
//
// A command is no process here. It is given all of its input first, and its output comes at once.
package execstream

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"
)

const (
	// inputWait is how long a command waits for an input that is not closed.
	inputWait = time.Second
	// mostInput is how much of an input is kept.
	mostInput = 1 << 20
	frameSize = 32 << 10
)

// Command is one exec.
type Command struct {
	// These are the streams that the request has asked for.
	Stdin, Stdout, Stderr, TTY bool
	// Run blocks for as long as the command takes. Its context ends if the client hangs up.
	Run func(ctx context.Context, stdin string) Result
}

// Result is how a command ended. With Err, it did not run or its end is unknown.
type Result struct {
	Stdout, Stderr []byte
	ExitCode       int
	Err            error
}

// stream is the channel number of WebSocket's protocol.
type stream = byte

// protocol is the server's end of a connection. Only its receive reads, and its writes may come from two goroutines.
type protocol interface {
	// receive takes one frame.
	receive(*session) error
	// send writes all of a stream, and finish follows the last.
	send(to stream, data []byte)
	finish()
}

// session is a command that waits for its streams and its input.
type session struct {
	Command
	input []byte
	// opened is closed when all the streams are there, and fed gets the input.
	opened chan struct{}
	fed    chan struct{}
	// lock guards input. It is a channel, since virtual time cannot pass while a goroutine waits for a mutex.
	lock lock
}

type lock chan struct{}

func (l lock) hold() (release func()) {
	l <- struct{}{}
	return func() { <-l }
}

func (s *session) feed(data []byte, last bool) {
	defer s.lock.hold()()
	if s.input = append(s.input, data[:min(len(data), mostInput-len(s.input))]...); last {
		select {
		case s.fed <- struct{}{}:
		default:
		}
	}
}

// Upgrades reports whether a request asks for one of the two protocols.
func Upgrades(request *http.Request) bool {
	upgrade := strings.ToLower(request.Header.Get("Upgrade"))
	return upgrade == "websocket" || upgrade == "spdy/3.1"
}

// Upgrade answers a request for which Upgrades holds. As in net/http, the Body of a 101
// response is the connection. It is closed at the latest when life ends.
func Upgrade(life context.Context, request *http.Request, command Command) (*http.Response, error) {
	near, far := net.Pipe()
	ctx, hangUp := context.WithCancel(context.WithoutCancel(request.Context()))
	stop := context.AfterFunc(life, func() { _ = far.Close() })
	s := &session{Command: command, opened: make(chan struct{}), fed: make(chan struct{}, 1), lock: make(lock, 1)}
	go func() {
		defer far.Close()
		defer stop()
		defer hangUp()
		accept := acceptSPDY
		if strings.EqualFold(request.Header.Get("Upgrade"), "websocket") {
			accept = acceptWebSocket
		}
		if p := accept(far, request, s); p != nil {
			go s.run(ctx, p)
			for p.receive(s) == nil {
				continue
			}
		}
	}()
	reader := bufio.NewReader(near)
	response, err := http.ReadResponse(reader, request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusSwitchingProtocols {
		response.Body = struct {
			io.Reader
			io.WriteCloser
		}{reader, near}
	}
	return response, nil
}

// refuse answers an upgrade that cannot be made.
func refuse(conn net.Conn, status int, why string) {
	_ = (&http.Response{StatusCode: status, ProtoMajor: 1, ProtoMinor: 1, ContentLength: int64(len(why)), Body: io.NopCloser(strings.NewReader(why))}).Write(conn)
}

func (s *session) run(ctx context.Context, p protocol) {
	var result Result
	select {
	case <-s.opened:
		input := s.awaitInput(ctx)
		result = s.Run(ctx, input)
	case <-time.After(remotecommand.DefaultStreamCreationTimeout):
		result.Err = errors.New("timed out waiting for client to create streams")
	case <-ctx.Done():
		return
	}
	if s.TTY {
		result.Stdout, result.Stderr = []byte(strings.ReplaceAll(string(result.Stdout)+string(result.Stderr), "\n", "\r\n")), nil
	}
	if s.Stdout {
		p.send(remotecommand.StreamStdOut, result.Stdout)
	}
	if s.Stderr {
		p.send(remotecommand.StreamStdErr, result.Stderr)
	}
	p.send(remotecommand.StreamErr, result.status())
	p.finish()
}

func (s *session) awaitInput(ctx context.Context) string {
	if !s.Stdin {
		return ""
	}
	select {
	case <-s.fed:
	case <-time.After(inputWait):
	case <-ctx.Done():
	}
	defer s.lock.hold()()
	return string(s.input)
}

func (r Result) status() []byte {
	status := metav1.Status{Status: metav1.StatusFailure}
	switch {
	case r.Err != nil:
		status.Code, status.Reason = http.StatusInternalServerError, metav1.StatusReasonInternalError
		status.Message = "Internal error occurred: error executing command in container: " + r.Err.Error()
	case r.ExitCode != 0:
		status.Reason, status.Message = remotecommand.NonZeroExitCodeReason, fmt.Sprintf("command terminated with non-zero exit code: exit code %d", r.ExitCode)
		status.Details = &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: remotecommand.ExitCodeCauseType, Message: strconv.Itoa(r.ExitCode)}}}
	default:
		status.Status = metav1.StatusSuccess
	}
	data, _ := json.Marshal(status) // it holds only what JSON can
	return data
}
