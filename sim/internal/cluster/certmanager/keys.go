package certmanager

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/x509"
	"encoding/binary"
	"encoding/pem"
	"fmt"
	"math/big"
	"slices"

	"k8s.io/client-go/util/keyutil"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

const (
	algorithmRSA     = "RSA"
	algorithmECDSA   = "ECDSA"
	algorithmEd25519 = "Ed25519"
)

var curves = map[int]func() elliptic.Curve{256: elliptic.P256, 384: elliptic.P384, 521: elliptic.P521}

// keySpec is a Certificate's privateKey.
type keySpec struct {
	Algorithm      string `json:"algorithm"`
	Size           int    `json:"size"`
	Encoding       string `json:"encoding"`
	RotationPolicy string `json:"rotationPolicy"`
}

// complete fills in the defaults, and refuses a key that cannot be made.
func (s *keySpec) complete() error {
	var known bool
	switch s.Algorithm = cmp.Or(s.Algorithm, algorithmRSA); s.Algorithm {
	case algorithmRSA:
		s.Size = cmp.Or(s.Size, 2048)
		known = s.Size%2 == 0 && primeOffsets[s.Size/2] != nil
	case algorithmECDSA:
		s.Size = cmp.Or(s.Size, 256)
		known = curves[s.Size] != nil
	case algorithmEd25519:
		known = true
	}
	switch {
	case !known:
		return fmt.Errorf("privateKey.algorithm %q with size %d", s.Algorithm, s.Size)
	case !slices.Contains([]string{"", "PKCS1", "PKCS8"}, s.Encoding):
		return fmt.Errorf("privateKey.encoding %q", s.Encoding)
	case !slices.Contains([]string{"", "Always", "Never"}, s.RotationPolicy):
		return fmt.Errorf("privateKey.rotationPolicy %q", s.RotationPolicy)
	}
	return nil
}

func (s *keySpec) fits(key crypto.Signer) bool {
	switch key := key.(type) {
	case *rsa.PrivateKey:
		return s.Algorithm == algorithmRSA && key.N.BitLen() == s.Size
	case *ecdsa.PrivateKey:
		return s.Algorithm == algorithmECDSA && key.Params().BitSize == s.Size
	}
	return s.Algorithm == algorithmEd25519
}

func (s *keySpec) encode(key crypto.Signer) ([]byte, error) {
	if s.Encoding != "PKCS8" && s.Algorithm != algorithmEd25519 {
		return keyutil.MarshalPrivateKeyToPEM(key)
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return encodePEM(keyutil.PrivateKeyBlockType, der), err
}

func encodePEM(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

// parseKey returns nil for what is no key.
func parseKey(data []byte) crypto.Signer {
	parsed, _ := keyutil.ParsePrivateKeyPEM(data)
	key, _ := parsed.(crypto.Signer)
	return key
}

func belongs(key crypto.Signer, c *x509.Certificate) bool {
	public, ok := key.Public().(interface{ Equal(crypto.PublicKey) bool })
	return ok && public.Equal(c.PublicKey)
}

// draw returns n bytes of chance.
func draw(seed chance.Key, n int) []byte {
	var drawn []byte
	for len(drawn) < n {
		drawn = binary.BigEndian.AppendUint64(drawn, uint64(seed.Int(int64(len(drawn)))))
	}
	return drawn[:n]
}

// keyMaker makes keys that are the same on every run, and no secret. The standard
// library's generators would not repeat.
//
// A search for primes is slow, so each RSA key is another pair from one series of primes,
// whose first members are known. The seed chooses the first pair.
type keyMaker struct {
	pair   int
	primes map[[2]int]*big.Int
}

const rsaExponent = 65537

// primeOffsets spares the search for the first primes of each length. See [prime].
var primeOffsets = map[int][]int64{
	1024: {241, 299, 1309, 3379, 1785, 963, 235, 951, 9, 751, 383, 265},
	1536: {1343, 485, 639, 311, 2541, 1611, 695, 1055, 511, 287, 1257, 369},
	2048: {391, 249, 129, 4231, 2321, 727, 2057, 1359, 4011, 3293, 3377, 1333},
}

func newKeyMaker(seed chance.Key) keyMaker {
	return keyMaker{pair: int(seed.With("rsa") % 32), primes: map[[2]int]*big.Int{}}
}

// generate takes a spec that is complete.
func (m *keyMaker) generate(spec keySpec, seed chance.Key) crypto.Signer {
	switch spec.Algorithm {
	case algorithmRSA:
		return m.nextRSA(spec.Size)
	case algorithmECDSA:
		scalar := draw(seed, (spec.Size+7)/8)
		scalar[0], scalar[1] = 0, scalar[1]|1 // between zero and the order of the curve, so it parses
		key, _ := ecdsa.ParseRawPrivateKey(curves[spec.Size](), scalar)
		return key
	}
	return ed25519.NewKeyFromSeed(draw(seed, ed25519.SeedSize))
}

func (m *keyMaker) nextRSA(bits int) *rsa.PrivateKey {
	// The pairs run (0,1), (0,2), (1,2), (0,3) and so on.
	i, j := m.pair, 1
	for ; i >= j; j++ {
		i -= j
	}
	m.pair++
	key, totient := &rsa.PrivateKey{PublicKey: rsa.PublicKey{N: big.NewInt(1), E: rsaExponent}}, big.NewInt(1)
	for _, index := range []int{i, j} {
		which := [2]int{bits / 2, index}
		if m.primes[which] == nil {
			m.primes[which] = prime(bits/2, index)
		}
		p := m.primes[which]
		key.Primes = append(key.Primes, p)
		key.N.Mul(key.N, p)
		totient.Mul(totient, new(big.Int).Sub(p, big.NewInt(1)))
	}
	key.D = new(big.Int).ModInverse(big.NewInt(rsaExponent), totient)
	key.Precompute()
	return key
}

// prime returns the first prime that suits the exponent above a round number, which falls as index grows.
func prime(bits, index int) *big.Int {
	p := new(big.Int).Lsh(big.NewInt(int64(1<<20-1-index)), uint(bits-20))
	if known := primeOffsets[bits]; index < len(known) {
		return p.Add(p, big.NewInt(known[index]))
	}
	p.SetBit(p, 0, 1)
	for new(big.Int).Mod(p, big.NewInt(rsaExponent)).Int64() == 1 || !p.ProbablyPrime(0) {
		p.Add(p, big.NewInt(2))
	}
	return p
}
