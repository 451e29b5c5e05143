package cluster

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/ctrlsim/ctrlsim/internal/trace"
	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel/kerneltest"
	"github.com/ctrlsim/ctrlsim/sim/internal/network"
	"github.com/ctrlsim/ctrlsim/sim/internal/scenario"
)

func TestAWriteReachesTheStreamTheActorsAndAWatch(t *testing.T) {
	var got []string
	err := kerneltest.Play(t, func(k *kernel.Kernel) {
		note := func(what ...any) { got = append(got, fmt.Sprint(k.Now(), what)) }
		emit := func(e *trace.Event) {
			if e.Type == trace.TypeChange && (e.Object.Name == "shop" || e.Object.Namespace == "shop") {
				note(e.Actor, e.Object)
			}
		}
		n := network.New(k, emit)
		c, err := Open(Config{
			Kernel: k, Network: n, Emit: emit,
			Cluster: scenario.Cluster{Latency: chance.Delay{Median: 4 * time.Second}, WatchLag: chance.Delay{Median: time.Second}},
		})
		if k.StopOn(err); err != nil {
			return
		}
		peer := n.Join(network.PeerConfig{Actor: "a", User: network.User(apiserver.Admin)})
		k.OnClose(peer.Kill)
		namespaces := corev1client.NewForConfigOrDie(c.RESTConfig(peer, "a")).Namespaces()
		peer.Go(func() {
			events, err := namespaces.Watch(peer.Life(), metav1.ListOptions{FieldSelector: "metadata.name=shop"})
			if k.StopOn(err); err != nil {
				return
			}
			defer events.Stop()
			go func() { note((<-events.ResultChan()).Type) }()
			_, err = namespaces.Create(peer.Life(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}, metav1.CreateOptions{})
			note("reply", err)
		})
	})
	want := []string{"6s [a Namespace shop]", "6.01s [serviceAccounts ServiceAccount shop/default]", "7s [ADDED]", "8s [reply <nil>]"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}
