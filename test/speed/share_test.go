//go:build unix

package speed

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math"
	"runtime/pprof"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/ctrlsim/ctrlsim/scenarios/reservations"
	"github.com/ctrlsim/ctrlsim/sim"
)

// BenchmarkShare gives the part of a run's CPU that goes to the controller's goroutines: its
// reconciler, client, caches and queues. No simulator that runs those can save it.
func BenchmarkShare(b *testing.B) {
	for _, load := range []struct {
		system         sim.System
		scenario, what string
		options        []sim.Option
		runs           int
	}{
		{widgetsWith(1), "busy", "workers=1", nil, 4},
		{widgets(), "busy", fmt.Sprint("workers=", workers), nil, 4},
		{reservations.System(), "fleet-overload", "hosts=1000", []sim.Option{sim.WithParam("hosts", "1000")}, 1},
	} {
		b.Run(load.scenario+"/"+load.what, func(b *testing.B) {
			play, f := player(b, load.system, load.scenario), figures{}
			for b.Loop() {
				f.add("%-controller", 100*labeledShare(b, func() {
					for range load.runs {
						play(load.options...)
					}
				}))
			}
			f.report(b)
		})
	}
}

// labeledShare profiles some work, and returns the share of the samples that have a label.
// In a run, the goroutines of a manager have one, and no others do.
func labeledShare(tb testing.TB, work func()) float64 {
	tb.Helper()
	var compressed bytes.Buffer
	if err := pprof.StartCPUProfile(&compressed); err != nil {
		tb.Fatal(err)
	}
	work()
	pprof.StopCPUProfile()
	reader, err := gzip.NewReader(&compressed)
	if err != nil {
		tb.Fatal(err)
	}
	profile, err := io.ReadAll(reader)
	if err != nil {
		tb.Fatal(err)
	}
	// These are the numbers in pprof's profile.proto. A sample's first value is its count.
	const sampleField, valueField, labelField = 2, 2, 3
	var labeled, all uint64
	for _, sample := range fields(profile, sampleField) {
		count, _ := protowire.ConsumeVarint(fields(sample, valueField)[0])
		if all += count; len(fields(sample, labelField)) > 0 {
			labeled += count
		}
	}
	return float64(labeled) / float64(all)
}

// fields returns the contents of each field of a message that has the number.
func fields(message []byte, wanted protowire.Number) (contents [][]byte) {
	for {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return contents
		}
		if content := message[protowire.SizeTag(number):size]; number == wanted {
			if kind == protowire.BytesType {
				content, _ = protowire.ConsumeBytes(content)
			}
			contents = append(contents, content)
		}
		message = message[size:]
	}
}

func cpuTime(tb testing.TB) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		tb.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func TestTheShareIsThatOfLabeledGoroutines(t *testing.T) {
	// It goes on until the profile has samples, however little of the machine it gets.
	spin := func(context.Context) {
		for began := cpuTime(t); cpuTime(t)-began < 100*time.Millisecond; {
			_ = sha256.Sum256(make([]byte, 1<<12))
		}
	}
	share := labeledShare(t, func() {
		spin(t.Context())
		pprof.Do(t.Context(), pprof.Labels("manager", "m"), spin)
	})
	if math.IsNaN(share) || share <= 0 || share >= 1 {
		t.Errorf("half of the work has a label, and the share is %v", share)
	}
}
