// Package pki makes the certificates of a run. Its keys come from the seed, so
// that they are the same on every run, and no secret.
package pki

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"time"

	"github.com/ctrlsim/ctrlsim/sim/internal/chance"
)

// Authority is the cluster's certificate authority. It also vouches for the services
// outside the cluster, so a program trusts it as it would a public one.
type Authority struct {
	// PEM is its certificate.
	PEM []byte

	seed        chance.Key
	key         ed25519.PrivateKey
	certificate *x509.Certificate
}

// NewAuthority returns one that is valid for as long as any run lasts.
func NewAuthority(seed chance.Key) *Authority {
	a := &Authority{seed: seed, key: newKey(seed), certificate: template("ctrlsim")}
	a.certificate.IsCA, a.certificate.KeyUsage = true, x509.KeyUsageCertSign
	a.PEM = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.sign(a.certificate, a.key)})
	return a
}

// Serving returns a server's certificate for a name or an address.
func (a *Authority) Serving(host string) *tls.Certificate {
	certificate, key := template(host), newKey(a.seed.With(host))
	if ip := net.ParseIP(host); ip != nil {
		certificate.IPAddresses = []net.IP{ip}
	} else {
		certificate.DNSNames = []string{host}
	}
	return &tls.Certificate{Certificate: [][]byte{a.sign(certificate, key)}, PrivateKey: key}
}

func (a *Authority) sign(certificate *x509.Certificate, key ed25519.PrivateKey) []byte {
	der, _ := x509.CreateCertificate(nil, certificate, a.certificate, key.Public(), a.key) // a name that cannot be encoded fails the handshake
	return der
}

func template(name string) *x509.Certificate {
	return &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature,
		NotBefore: time.Date(1999, time.January, 1, 0, 0, 0, 0, time.UTC), NotAfter: time.Date(2250, time.January, 1, 0, 0, 0, 0, time.UTC),
	}
}

func newKey(seed chance.Key) ed25519.PrivateKey {
	sum := sha256.Sum256(fmt.Append(nil, uint64(seed)))
	return ed25519.NewKeyFromSeed(sum[:])
}
