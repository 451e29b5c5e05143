package services

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel/kerneltest"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

func TestAHostAndAFakeShareOneRateLimit(t *testing.T) {
	all, err := Open(&scenario.Plan{Services: map[string]scenario.Service{"dns": {
		Behaviour: scenario.Behaviour{Latency: &chance.Delay{Median: time.Second}, RateLimit: &scenario.RateLimit{PerSecond: 0.1, Burst: 1}},
		Hosts:     []string{"dns.example"}, Replies: []scenario.Reply{{Operation: "Add", Status: http.StatusCreated}},
	}}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	err = kerneltest.Play(t, func(k *kernel.Kernel) {
		n := network.New(k, func(e *trace.Event) {
			got = append(got, fmt.Sprint(e.Call.Operation, " ", e.Call.Status, " ", e.Call.Ends))
		})
		all.Join(k, n)
		peer := n.Join(network.PeerConfig{})
		peer.Go(func() {
			client := http.Client{Transport: peer.Transport(n.Lookup("dns.example:443"))}
			if response, err := client.Get("https://dns.example/"); err == nil {
				response.Body.Close()
			}
			got = append(got, fmt.Sprint(all.Call(peer.Life(), peer, "dns", "Drop")))
		})
	})
	if want := []string{"Add 201 1s", "Drop 429 2s", "dns Drop: 429 Too Many Requests"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}
