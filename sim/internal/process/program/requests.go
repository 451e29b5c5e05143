package program

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"

	"github.com/ctrlsim/ctrlsim/internal/lockstep"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
)

// requests carries a program's HTTP requests to the API server and the services. Each
// gets a goroutine that makes the call as a System's would, so that both meet the same
// latency, faults and trace.
type requests struct {
	program *Program
	cancels map[int64]context.CancelFunc
	// lease is the Lease that the program last asked about, and holdsLease says that it could write it.
	lease      string
	holdsLease bool
	// lastHost answers to lastAddress, and always will: of the hosts that fit, the oldest answers.
	lastAddress string
	lastHost    network.Host
	// lastLease is the path of the latest request about a Lease.
	lastLease string
}

func newRequests(p *Program) *requests {
	return &requests{program: p, cancels: map[int64]context.CancelFunc{}}
}

var (
	leasePath     = regexp.MustCompile(`^/apis/coordination\.k8s\.io/v1/namespaces/([^/]+)/leases(/[^/]+)?$`)
	discoveryPath = regexp.MustCompile(`^/(version|openapi/.*|api(/v1)?|apis(/[^/]+){0,2})/?$`)
)

func (r *requests) take(m lockstep.Message) {
	p := r.program
	if m.Kind == lockstep.Cancel {
		r.forget(m.ID)
		return
	}
	origin := "request " + strconv.FormatInt(m.ID, 10)
	ctx, cancel := context.WithCancel(network.WithCaller(p.Life(), network.Caller{Peer: p.Peer, Origin: origin, Reconcile: p.reconciles.of(m.Reconcile)}))
	r.cancels[m.ID] = cancel
	request, err := http.NewRequestWithContext(ctx, m.Method, m.URL, bytes.NewReader(m.Body))
	if err != nil {
		p.stop(err)
		return
	}
	if m.Header != nil {
		request.Header = m.Header
	}
	if name := request.URL.Hostname(); p.nodeDNS() && p.host.resolve(name, p) == nil {
		r.forget(m.ID)
		p.send(lockstep.Message{Kind: lockstep.Response, ID: m.ID, Error: "dial tcp: lookup " + name + ": " + errNoSuchHost.Error()})
		return
	}
	host := r.hostOf(request.URL)
	if host == nil {
		p.sockets.unlisted(request.URL.Host)
		return
	}
	p.Go(func() { r.roundTrip(m.ID, origin, request, host) })
}

// hostOf returns nil if no host answers to the URL.
func (r *requests) hostOf(u *url.URL) network.Host {
	if r.lastHost != nil && u.Host == r.lastAddress {
		return r.lastHost
	}
	n := r.program.host.Network
	if r.lastAddress, r.lastHost = u.Host, n.Lookup(u.Host); r.lastHost != nil {
		return r.lastHost
	}
	return n.Lookup(net.JoinHostPort(u.Host, map[string]string{"http": "80", "https": "443"}[u.Scheme]))
}

func (r *requests) forget(id int64) {
	if cancel := r.cancels[id]; cancel != nil {
		delete(r.cancels, id)
		cancel()
	}
}

// roundTrip runs on the request's goroutine.
func (r *requests) roundTrip(id int64, origin string, request *http.Request, host network.Host) {
	p := r.program
	answer := func(m lockstep.Message, last bool) bool {
		return p.Park(origin, func() {
			if m.ID = id; r.cancels[id] != nil {
				p.send(m)
			}
			if m.Kind == lockstep.Response {
				r.answered(request, m.Status)
			}
			if last {
				r.forget(id)
			}
		})
	}
	response, err := p.Transport(host).RoundTrip(request)
	if err != nil {
		timeout, _ := errors.AsType[net.Error](err)
		answer(lockstep.Message{Kind: lockstep.Response, Error: err.Error(), Timeout: timeout != nil && timeout.Timeout()}, true)
		return
	}
	defer response.Body.Close()
	head := lockstep.Message{Kind: lockstep.Response, Status: response.StatusCode, Header: response.Header}
	frames, isWatch := response.Body.(interface{ NextFrames() ([]byte, error) })
	if head.More = isWatch; !isWatch {
		head.Body, _ = io.ReadAll(response.Body) // it is in memory
	}
	for more := answer(head, !isWatch) && isWatch; more; {
		data, err := frames.NextFrames()
		if err != nil {
			answer(lockstep.Message{Kind: lockstep.Close}, true)
			return
		}
		more = answer(lockstep.Message{Kind: lockstep.Data, Body: data}, false)
	}
}

// answered follows the program's election, and whether it does anything else.
func (r *requests) answered(request *http.Request, status int) {
	if r.holdsLease && request.Method != http.MethodGet && request.URL.Path == r.lastLease {
		return // a renewal tells nothing new
	}
	switch lease := leasePath.FindStringSubmatch(request.URL.Path); {
	case lease == nil:
		r.program.host.active = r.program.host.active || !discoveryPath.MatchString(request.URL.Path)
	case request.Method != http.MethodGet:
		r.holdsLease, r.lastLease = r.holdsLease || status/100 == 2, request.URL.Path
	case lease[2] != "":
		r.lease = lease[1] + lease[2]
	}
}
