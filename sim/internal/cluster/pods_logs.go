package cluster

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/podscript"
	"github.com/ctrlsim/ctrlsim/sim/internal/cri"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

const (
	// followPeriod is how often a log that is followed is looked at.
	followPeriod = time.Second
	logTime      = "2006-01-02T15:04:05.000000000Z07:00"
)

// logOptions is a corev1.PodLogOptions.
type logOptions struct {
	follow, previous, timestamps bool
	since                        time.Time
	tail, limit                  int
}

func readLogOptions(pod string, query url.Values) (logOptions, error) {
	o := logOptions{follow: flag(query, "follow"), previous: flag(query, "previous"), timestamps: flag(query, "timestamps")}
	var invalid field.ErrorList
	number := func(name string, least int) int {
		n, err := strconv.Atoi(query.Get(name))
		if !query.Has(name) {
			return math.MaxInt
		} else if err != nil || n < least {
			invalid = append(invalid, field.Invalid(field.NewPath(name), query.Get(name), fmt.Sprint("must be greater than or equal to ", least)))
		}
		return n
	}
	o.tail, o.limit = number("tailLines", 0), number("limitBytes", 1)
	if seconds := number("sinceSeconds", 1); seconds < math.MaxInt32 {
		o.since = time.Now().Add(-time.Duration(seconds) * time.Second)
	}
	if query.Has("sinceTime") {
		var err error
		if o.since, err = time.Parse(time.RFC3339, query.Get("sinceTime")); err != nil || query.Has("sinceSeconds") {
			invalid = append(invalid, field.Invalid(field.NewPath("sinceTime"), query.Get("sinceTime"), "must be a time, and must not go with `sinceSeconds`"))
		}
	}
	if len(invalid) > 0 {
		return o, apierrors.NewInvalid(schema.GroupKind{Kind: "PodLogOptions"}, pod, invalid)
	}
	return o, nil
}

// findLog refuses what the kubelet would, for a container that has not run.
func (c *connection) findLog() (err error) {
	if c.options, err = readLogOptions(c.request.Name, c.request.Query); err != nil {
		return err
	}
	if err := c.findContainer(); err != nil {
		return err
	}
	pod, name, status := c.container.Pod, c.container.Name, statusOf(c.container)
	switch state, ran := status.State, status.LastTerminationState.Terminated != nil; {
	case pod.Spec.NodeName == "" && pod.Status.Phase == corev1.PodPending:
		c.response = &apiserver.Response{Status: http.StatusNoContent, Header: http.Header{}}
	case c.options.previous && !ran:
		return badRequest("previous terminated container %q in pod %q not found", name, pod.Name)
	case ran || state.Running != nil || state.Terminated != nil:
		c.printed = c.Actors.Printed(pod, name, c.options.previous && state.Waiting == nil)
	case state.Waiting == nil:
		return badRequest("container %q in pod %q is not available", name, pod.Name)
	default:
		words := map[string]string{"ErrImagePull": "image can't be pulled", "ImagePullBackOff": "trying and failing to pull image"}
		return badRequest("container %q in pod %q is waiting to start: %s", name, pod.Name, cmp.Or(words[state.Waiting.Reason], state.Waiting.Reason))
	}
	return nil
}

func (c *connection) logs() (*http.Response, error) {
	ctx, cancel := context.WithCancel(c.given.Context())
	body := &logStream{connection: c, ctx: ctx, cancel: cancel, log: c.printed}
	if c.printed == nil {
		call, err := c.ask(ctx, c.from, c.container, podscript.Request{To: scenario.PodLogs})
		if err != nil || call.refused {
			defer cancel()
			if err != nil {
				return nil, err
			}
			c.response = apiserver.Failure(call.answer.Status, c.request)
			return c.httpResponse(c.given), nil
		}
		body.log = &cri.Log{}
		body.show(call.answer.Body, later(call.since, startOf(statusOf(c.container))))
	}
	response := newResponse(c.given, scenario.Reply{Status: http.StatusOK, Headers: map[string]string{"Content-Type": "text/plain"}})
	response.Body, response.ContentLength = body, -1
	return response, nil
}

func later(a, b time.Time) time.Time {
	if a.Before(b) {
		return b
	}
	return a
}

func startOf(status corev1.ContainerStatus) time.Time {
	if status.State.Running != nil {
		return status.State.Running.StartedAt.Time
	}
	return cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated).StartedAt.Time
}

// logStream is the body of a reply with a log. It is for one goroutine, and the tasks that this waits for.
type logStream struct {
	*connection
	ctx    context.Context
	cancel context.CancelFunc
	log    *cri.Log
	// scripted is the text that the rules last gave.
	scripted []byte

	// next counts the lines that have been looked at, and sent the bytes.
	next, sent  int
	begun, over bool
	unread      bytes.Buffer
}

// show has a log go on to a text that the rules give, of which it may hold the start already.
func (s *logStream) show(text []byte, at time.Time) {
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	s.log.Print(at, bytes.TrimPrefix(text, s.scripted))
	s.scripted = text
}

// refresh is for a log that the rules give, and that is followed.
func (s *logStream) refresh() {
	container, exists := s.current(s.container)
	if !exists || s.options.previous || !s.runs(container) || statusOf(container).RestartCount != statusOf(s.container).RestartCount {
		s.log.End(time.Now())
	} else if reply := s.script.Find(container, podscript.Request{To: scenario.PodLogs}); reply != nil {
		answer, _ := s.script.Give(reply, container.Pod) // an error has stopped the run
		s.show(answer.Body, time.Now())
	}
}

// take is a task that returns what has not been sent yet.
func (s *logStream) take() (text []byte) {
	if s.printed == nil && s.options.follow {
		s.refresh()
	}
	lines := s.log.Lines[max(s.next-s.log.Dropped, 0):]
	if !s.begun {
		lines = lines[max(len(lines)-s.options.tail, 0):]
	}
	for _, line := range lines {
		if line.At.Before(s.options.since) {
			continue
		} else if s.options.timestamps {
			text = append(line.At.UTC().AppendFormat(text, logTime), ' ')
		}
		text = append(text, line.Text...)
	}
	text = text[:min(len(text), s.options.limit-s.sent)]
	s.next, s.sent, s.begun = s.log.Dropped+len(s.log.Lines), s.sent+len(text), true
	s.over = !s.options.follow || s.log.Ended || s.sent == s.options.limit
	return text
}

// NextFrames blocks until there is more, as that of a watch does.
func (s *logStream) NextFrames() (text []byte, err error) {
	for len(text) == 0 {
		if s.over {
			return nil, io.EOF
		}
		if s.begun {
			select {
			case <-time.After(followPeriod):
			case <-s.ctx.Done():
				return nil, s.ctx.Err()
			case <-s.from.Life().Done():
			}
		}
		if !s.from.Park("log "+s.given.URL.RequestURI(), func() { text = s.take() }) {
			return nil, network.ErrKilled
		}
	}
	return text, nil
}

func (s *logStream) Read(into []byte) (int, error) {
	if s.unread.Len() == 0 {
		text, err := s.NextFrames()
		if err != nil {
			return 0, err
		}
		s.unread.Write(text)
	}
	return s.unread.Read(into)
}

func (s *logStream) Close() error {
	s.cancel()
	return nil
}
