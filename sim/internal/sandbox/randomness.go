package sandbox

import (
	"math/rand"
	randv2 "math/rand/v2"
	"sync"

	"github.com/google/uuid"
	utilrand "k8s.io/apimachinery/pkg/util/rand"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

// Reseed seeds the global generators that Kubernetes' libraries draw from, for
// jitter, random names and UUIDs.
func (s *Sandbox) Reseed(key chance.Key) {
	rand.Seed(int64(key.With("math/rand"))) //nolint:staticcheck // it is the global generator that must be seeded
	utilrand.Seed(int64(key.With("names")))
	s.random.mutex.Lock()
	defer s.random.mutex.Unlock()
	s.random.source.Seed(uint64(key.With("uuid")), 0)
}

func (s *Sandbox) takeRandomness() {
	uuid.SetRand(&s.random)
	s.undo = append(s.undo, func() {
		uuid.SetRand(nil)
		s.Reseed(chance.Key(randv2.Uint64()))
	})
}

type lockedReader struct {
	mutex  sync.Mutex
	source randv2.PCG
}

func (r *lockedReader) Read(p []byte) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for i := range p {
		p[i] = byte(r.source.Uint64())
	}
	return len(p), nil
}
