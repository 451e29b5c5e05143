package render

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
	"github.com/google/uuid"
)

// refusedFuncs cannot be made to repeat, or need what a rendering lacks.
var refusedFuncs = strings.Fields(`lookup ago durationRound bcrypt htpasswd encryptAES shuffle genPrivateKey buildCustomCert
	genCAWithKey genSelfSignedCertWithKey genSignedCertWithKey`)

// maxCount bounds the lists and texts that a template makes from a number.
const maxCount = 1_000_000

// chartFuncs stands in for the template functions that use chance or the clock.
type chartFuncs struct {
	now    time.Time
	stream *rand.ChaCha8
}

// repeatable returns the functions that replace Helm's own. Their chance follows from the release's name.
func repeatable(rel Release) template.FuncMap {
	f := chartFuncs{rel.Now, rand.NewChaCha8(sha256.Sum256([]byte(rel.Namespace + "/" + rel.Name)))}
	const letters, digits = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	theirs := sprig.TxtFuncMap()
	funcs := template.FuncMap{
		"randAlpha": f.randomText(letters), "randNumeric": f.randomText(digits), "randAlphaNum": f.randomText(letters + digits),
		"randAscii": f.randomText(letters + digits + " !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"),
		"randInt":   func(lo, hi int) int { return lo + rand.New(f.stream).IntN(hi-lo) },
		"randBytes": func(n int) string { return base64.StdEncoding.EncodeToString(f.randomBytes(bounded(n))) },
		"uuidv4":    func() string { return uuid.Must(uuid.NewRandomFromReader(f.stream)).String() },

		"now":            func() time.Time { return f.now },
		"date":           func(layout string, t any) string { return f.date(layout, t, "UTC") },
		"dateInZone":     f.date,
		"date_in_zone":   f.date,
		"htmlDate":       func(t any) string { return f.date(time.DateOnly, t, "UTC") },
		"htmlDateInZone": func(t any, zone string) string { return f.date(time.DateOnly, t, zone) },
		"mustToDate":     time.Parse,
		"toDate": func(layout, text string) time.Time {
			t, _ := time.Parse(layout, text)
			return t
		},

		"genCA": func(name string, days int) (keyPair, error) { return f.issue(name, nil, nil, days, true, nil) },
		"genSelfSignedCert": func(name string, ips, hosts []any, days int) (keyPair, error) {
			return f.issue(name, ips, hosts, days, false, nil)
		},
		"genSignedCert": func(name string, ips, hosts []any, days int, ca keyPair) (keyPair, error) {
			return f.issue(name, ips, hosts, days, false, &ca)
		},

		// Theirs come in the order of a Go map.
		"keys": func(all ...map[string]any) []string {
			keys := []string{}
			for _, m := range all {
				keys = append(keys, slices.Sorted(maps.Keys(m))...)
			}
			return keys
		},
		"values": func(m map[string]any) []any {
			values := []any{}
			for _, key := range slices.Sorted(maps.Keys(m)) {
				values = append(values, m[key])
			}
			return values
		},

		"until":  func(n int) []int { return theirs["until"].(func(int) []int)(bounded(n)) },
		"repeat": func(n int, text string) string { return strings.Repeat(text, bounded(n)) },
	}
	for _, name := range refusedFuncs {
		funcs[name] = func(...any) (any, error) {
			return nil, fmt.Errorf("not modelled: the template function %s; set a value that avoids it, or apply the output of `helm template`", name)
		}
	}
	return funcs
}

// bounded panics past the limit, which text/template turns into an error.
func bounded(n int) int {
	if n > maxCount || n < -maxCount {
		panic(fmt.Errorf("%d is above the limit of %d", n, maxCount))
	}
	return n
}

func (f chartFuncs) randomBytes(n int) []byte {
	data := make([]byte, n)
	_, _ = f.stream.Read(data) // it never fails
	return data
}

func (f chartFuncs) randomText(alphabet string) func(int) string {
	return func(n int) string {
		text := f.randomBytes(bounded(n))
		for i, b := range text {
			text[i] = alphabet[int(b)%len(alphabet)]
		}
		return string(text)
	}
}

// date takes what is no time for now, as Helm does, and the machine's zone for UTC.
func (f chartFuncs) date(layout string, t any, zone string) string {
	at := f.now
	switch t := t.(type) {
	case time.Time:
		at = t
	case int:
		at = time.Unix(int64(t), 0)
	case int64:
		at = time.Unix(t, 0)
	}
	location, err := time.LoadLocation(zone)
	if err != nil || zone == "Local" {
		location = time.UTC
	}
	return at.In(location).Format(layout)
}

// keyPair is a certificate and its key in PEM, under the names that templates use.
type keyPair struct{ Cert, Key string }

// issue makes a certificate, which signs itself if there is no authority. Keys are
// Ed25519 where Helm's are RSA, since only those can be made from a seed.
func (f chartFuncs) issue(name string, ips, hosts []any, days int, isCA bool, authority *keyPair) (keyPair, error) {
	key := ed25519.NewKeyFromSeed(f.randomBytes(ed25519.SeedSize))
	c := &x509.Certificate{
		SerialNumber: new(big.Int).SetBytes(f.randomBytes(16)), Subject: pkix.Name{CommonName: name},
		NotBefore: f.now, NotAfter: f.now.AddDate(0, 0, days), BasicConstraintsValid: true, IsCA: isCA,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	if isCA {
		c.KeyUsage |= x509.KeyUsageCertSign
	}
	for _, text := range ips {
		ip := net.ParseIP(fmt.Sprint(text))
		if ip == nil {
			return keyPair{}, fmt.Errorf("%v is no IP address", text)
		}
		c.IPAddresses = append(c.IPAddresses, ip)
	}
	for _, host := range hosts {
		c.DNSNames = append(c.DNSNames, fmt.Sprint(host))
	}
	signer := tls.Certificate{Leaf: c, PrivateKey: key}
	if authority != nil {
		var err error
		if signer, err = tls.X509KeyPair([]byte(authority.Cert), []byte(authority.Key)); err != nil {
			return keyPair{}, err
		}
	}
	der, err := x509.CreateCertificate(f.stream, c, signer.Leaf, key.Public(), signer.PrivateKey)
	if err != nil {
		return keyPair{}, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return keyPair{encode("CERTIFICATE", der), encode("PRIVATE KEY", keyDER)}, err
}
