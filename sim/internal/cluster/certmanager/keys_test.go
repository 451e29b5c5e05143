package certmanager

import (
	"testing"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

func TestTheKnownPrimesArePrime(t *testing.T) {
	for bits, known := range primeOffsets {
		for index := range known {
			if p := prime(bits, index); p.BitLen() != bits || !p.ProbablyPrime(0) {
				t.Errorf("prime %d of %d bits is %v", index, bits, p)
			}
		}
	}
}

func TestRSAKeysDifferPastTheKnownPrimes(t *testing.T) {
	maker, seen := newKeyMaker(chance.Seed(1)), map[string]bool{}
	for len(maker.primes) <= len(primeOffsets[1024]) {
		key := maker.nextRSA(2048)
		if err := key.Validate(); err != nil || key.N.BitLen() != 2048 || seen[key.N.String()] {
			t.Fatalf("key %d is bad or not new: %v", len(seen), err)
		}
		seen[key.N.String()] = true
	}
}

func BenchmarkRSAKey(b *testing.B) {
	for b.Loop() {
		maker := newKeyMaker(chance.Seed(1))
		maker.nextRSA(4096)
	}
}
