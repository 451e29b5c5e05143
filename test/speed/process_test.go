package speed

import (
	"runtime"
	"testing"

	"github.com/ctrlsim/ctrlsim/scenarios/reservations"
	"github.com/ctrlsim/ctrlsim/sim"
)

// The first three are for profiles.

func BenchmarkBusy(b *testing.B) {
	play := player(b, widgets(), "busy")
	b.ReportAllocs()
	for b.Loop() {
		play()
	}
}

func BenchmarkHostOverload(b *testing.B) {
	play := player(b, reservations.System(), "host-overload")
	b.ReportAllocs()
	for b.Loop() {
		play()
	}
}

func BenchmarkFleet(b *testing.B) {
	play := player(b, reservations.System(), "fleet-overload")
	b.ReportAllocs()
	for b.Loop() {
		play(sim.WithParam("hosts", "500"))
	}
}

func BenchmarkIdleMonth(b *testing.B) {
	play := player(b, widgets(), "idle")
	for b.Loop() {
		play()
	}
}

func TestIdleTimeHasOnlyResyncs(t *testing.T) {
	play := player(t, widgets(), "idle")
	hour, day := play(sim.WithParam("length", "1h")), play(sim.WithParam("length", "24h"))
	// Each of two caches resyncs every 9 to 11 hours, and a handler that came after its first list misses the first.
	if more := day.Metrics["reconciles"] - hour.Metrics["reconciles"]; more != 2 {
		t.Errorf("a day has %v reconciles more than an hour, want 2", more)
	}
}

// held is what the process keeps between runs.
type held struct {
	mebibytes  float64
	goroutines int
}

// heldAfter makes that many runs, each with a seed of its own.
func heldAfter(play func(...sim.Option) *sim.Result, firstSeed, runs int) held {
	for seed := range runs {
		play(sim.WithSeed(int64(firstSeed + seed)))
	}
	// The first collection only empties the pools.
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return held{float64(stats.HeapAlloc+stats.StackInuse) / (1 << 20), runtime.NumGoroutine()}
}

func BenchmarkThousandRuns(b *testing.B) {
	play, f := player(b, reservations.System(), "host-overload"), figures{}
	for b.Loop() {
		early, late := heldAfter(play, 0, 100), heldAfter(play, 100, 900)
		f.add("MiB-after-100", early.mebibytes)
		f.add("MiB-after-1000", late.mebibytes)
		f.add("goroutines-gained", float64(late.goroutines-early.goroutines))
	}
	f.report(b)
}

func TestRunsLeaveNoGoroutines(t *testing.T) {
	const runs = 10
	play := player(t, reservations.System(), "host-overload")
	// One may be on its way out at either count, but a leak is at least one for each run.
	if early, late := heldAfter(play, 0, 1), heldAfter(play, 1, runs); late.goroutines-early.goroutines >= runs {
		t.Errorf("%d goroutines after one run, and %d after %d more", early.goroutines, late.goroutines, runs)
	}
}
