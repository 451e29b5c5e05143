package cluster

import (
	"testing"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
	"github.com/ctrlsim/ctrlsim/sim/internal/kernel"
)

func TestEachEventOfAFirstListIsProgress(t *testing.T) {
	const events = 3
	s := kernel.New(0, false)
	w := &watch{endpoint: &endpoint{Cluster: &Cluster{config: Config{Kernel: s}}}, ctx: t.Context()}
	for range events {
		w.send(apiserver.WatchEvent{Frame: []byte("{}")})
	}
	sent := s.Progress.Swap(0)
	for range events {
		if _, err := w.Read(make([]byte, 8)); err != nil {
			t.Fatal(err)
		}
	}
	if read := s.Progress.Load(); sent != events || read != events {
		t.Errorf("the watchdog saw %d events sent and %d read, want %d", sent, read, events)
	}
}
