//go:build envtest

package conformance

import (
	"fmt"
	"testing"
	"time"
)

// BenchmarkWrites sends the same status patches to both servers in turn, and
// reports how many times longer the real one takes.
func BenchmarkWrites(b *testing.B) {
	c := newPair(b)
	c.loose = true
	c.do(201, "POST", widgets, aWidget)
	var took [2]time.Duration
	for i := 0; b.Loop(); i++ {
		r := c.prepare(realSide, "MERGE", widgets+"/a/status", fmt.Sprintf("{status: {seen: %d}}", i), nil)
		for s, send := range []func(request) answer{realSide: sendReal, simulatedSide: c.sendSimulated} {
			began := time.Now()
			if got := send(r); got.status != 200 {
				b.Fatalf("%s", got.body)
			}
			took[s] += time.Since(began)
		}
	}
	b.ReportMetric(float64(took[realSide])/float64(took[simulatedSide]), "real/simulated")
}
