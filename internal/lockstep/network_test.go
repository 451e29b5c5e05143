//go:build patched && linux

package lockstep_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/lockstep"
)

func TestDirectRequests(t *testing.T) {
	k := start(t, specFor(t, "plain", "direct")).run(time.Hour)
	k.wantOutput("201 Created PUT https://api.example/echo?a=b [Bearer token] body", "true", "true 1m0s")
	same(t, k.lastSaid().Kind, lockstep.Cancel)
}

func TestStreamedResponse(t *testing.T) {
	k := start(t, specFor(t, "plain", "stream"))
	id := k.lastSaid().ID
	k.send(lockstep.Message{Kind: lockstep.Response, ID: id, Status: 200, More: true, Body: []byte("one\ntw")}).run(0).wantOutput("one")
	k.send(lockstep.Message{Kind: lockstep.Data, ID: id, Body: []byte("o\nenough\n")}).run(0).wantOutput("one", "two")
	same(t, k.lastSaid().Kind, lockstep.Cancel)
	same(t, k.lastSaid().ID, id)
}

func TestTLSIsVerifiedAtVirtualTime(t *testing.T) {
	k := start(t, specFor(t, "plain", "tls")).run(2 * time.Hour)
	k.wantOutput("HTTP/2.0 3145728", "true", "true", "true")
	same(t, k.said[0].Address, "0.0.0.0:8443")
	seen := k.said[slices.IndexFunc(k.said, func(m lockstep.Message) bool { return m.Kind == lockstep.Observed })].Event
	if seen.Type != lockstep.EventPanic || !strings.HasPrefix(seen.Panic, "main.explode (") {
		t.Errorf("the handler's panic was seen as %+v", seen)
	}
	if again := start(t, specFor(t, "plain", "tls")).run(2 * time.Hour); !reflect.DeepEqual(again.said, k.said) {
		t.Error("a second process sent other bytes")
	}
}

func TestSockets(t *testing.T) {
	start(t, specFor(t, "plain", "sockets")).run(time.Hour).wantOutput(
		"[::]:32770 true",
		"10.1.2.3:32770 10.1.2.3:32770",
		"true 1m0s",
		"half closed",
		"true", "true", "true",
		"dial tcp: lookup nowhere.example: no such host",
		"dial tcp: i/o timeout",
		"[10.1.2.3] [127.0.0.1] lookup nowhere.example: no such host",
	)
}
