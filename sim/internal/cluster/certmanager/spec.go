package certmanager

import (
	"cmp"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

const defaultDuration = 90 * 24 * time.Hour

// certificateSpec has the fields that are modelled. Any other stops the run.
type certificateSpec struct {
	SecretName     string `json:"secretName"`
	SecretTemplate struct {
		Annotations map[string]string `json:"annotations"`
		Labels      map[string]string `json:"labels"`
	} `json:"secretTemplate"`
	IssuerRef struct {
		Name  string `json:"name"`
		Kind  string `json:"kind"`
		Group string `json:"group"`
	} `json:"issuerRef"`
	CommonName string `json:"commonName"`
	Subject    struct {
		Organizations       []string `json:"organizations"`
		OrganizationalUnits []string `json:"organizationalUnits"`
		Countries           []string `json:"countries"`
		Provinces           []string `json:"provinces"`
		Localities          []string `json:"localities"`
		StreetAddresses     []string `json:"streetAddresses"`
		PostalCodes         []string `json:"postalCodes"`
		SerialNumber        string   `json:"serialNumber"`
	} `json:"subject"`
	DNSNames              []string         `json:"dnsNames"`
	IPAddresses           []string         `json:"ipAddresses"`
	URIs                  []string         `json:"uris"`
	EmailAddresses        []string         `json:"emailAddresses"`
	IsCA                  bool             `json:"isCA"`
	Usages                []string         `json:"usages"`
	Duration              *metav1.Duration `json:"duration"`
	RenewBefore           *metav1.Duration `json:"renewBefore"`
	RenewBeforePercentage *int64           `json:"renewBeforePercentage"`
	PrivateKey            keySpec          `json:"privateKey"`
}

var keyUsages = map[string]x509.KeyUsage{
	"signing": x509.KeyUsageDigitalSignature, "digital signature": x509.KeyUsageDigitalSignature,
	"content commitment": x509.KeyUsageContentCommitment, "key encipherment": x509.KeyUsageKeyEncipherment,
	"key agreement": x509.KeyUsageKeyAgreement, "data encipherment": x509.KeyUsageDataEncipherment,
	"cert sign": x509.KeyUsageCertSign, "crl sign": x509.KeyUsageCRLSign,
	"encipher only": x509.KeyUsageEncipherOnly, "decipher only": x509.KeyUsageDecipherOnly,
}

var extendedUsages = map[string]x509.ExtKeyUsage{
	"any": x509.ExtKeyUsageAny, "server auth": x509.ExtKeyUsageServerAuth, "client auth": x509.ExtKeyUsageClientAuth,
	"code signing": x509.ExtKeyUsageCodeSigning, "email protection": x509.ExtKeyUsageEmailProtection, "s/mime": x509.ExtKeyUsageEmailProtection,
	"ipsec end system": x509.ExtKeyUsageIPSECEndSystem, "ipsec tunnel": x509.ExtKeyUsageIPSECTunnel, "ipsec user": x509.ExtKeyUsageIPSECUser,
	"timestamping": x509.ExtKeyUsageTimeStamping, "ocsp signing": x509.ExtKeyUsageOCSPSigning,
	"microsoft sgc": x509.ExtKeyUsageMicrosoftServerGatedCrypto, "netscape sgc": x509.ExtKeyUsageNetscapeServerGatedCrypto,
}

func decodeCertificate(object apiserver.Object) (*certificateSpec, error) {
	fields, _, _ := unstructured.NestedMap(object, "spec")
	maps.DeleteFunc(fields, harmless)
	spec := &certificateSpec{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(fields, spec, true); err != nil {
		return nil, fmt.Errorf("a field of the spec: %w", err)
	}
	if ref := spec.IssuerRef; cmp.Or(ref.Group, Group) != Group || !slices.Contains([]string{"", issuerKind, clusterIssuerKind}, ref.Kind) {
		return nil, fmt.Errorf("an issuer of kind %q in group %q", ref.Kind, ref.Group)
	}
	if err := spec.validate(); err != nil {
		return nil, fmt.Errorf("a spec that cert-manager's webhook refuses: %w", err)
	}
	return spec, spec.PrivateKey.complete()
}

// harmless says that a field of a spec changes nothing in the Secret.
func harmless(name string, value any) bool {
	switch value := value.(type) {
	case nil:
		return true
	case string:
		return value == ""
	case []any:
		return len(value) == 0
	case map[string]any:
		jks, _, _ := unstructured.NestedBool(value, "jks", "create")
		pkcs12, _, _ := unstructured.NestedBool(value, "pkcs12", "create")
		return len(value) == 0 || name == "keystores" && !jks && !pkcs12
	}
	return name == "revisionHistoryLimit" || name == "encodeUsagesInRequest"
}

func (s *certificateSpec) validate() error {
	before := s.renewBefore(s.duration())
	switch {
	case s.SecretName == "" || s.IssuerRef.Name == "":
		return errors.New("secretName or issuerRef.name is empty")
	case len(s.CommonName)+len(s.DNSNames)+len(s.IPAddresses)+len(s.URIs)+len(s.EmailAddresses) == 0:
		return errors.New("it has none of commonName, dnsNames, ipAddresses, uris and emailAddresses")
	case len(s.CommonName) > 64:
		return errors.New("commonName is longer than 64 bytes")
	case s.duration() < time.Hour:
		return errors.New("duration is less than 1h")
	case s.RenewBefore != nil && s.RenewBeforePercentage != nil:
		return errors.New("it has both renewBefore and renewBeforePercentage")
	case before < 5*time.Minute || before >= s.duration():
		return errors.New("renewBefore or renewBeforePercentage comes to less than 5m, or to the whole duration")
	}
	return nil
}

func (s *certificateSpec) duration() time.Duration {
	if s.Duration == nil {
		return defaultDuration
	}
	return s.Duration.Truncate(time.Second)
}

func (s *certificateSpec) renewBefore(life time.Duration) time.Duration {
	switch {
	case s.RenewBefore != nil:
		return s.RenewBefore.Duration
	case s.RenewBeforePercentage != nil:
		return life / 100 * time.Duration(max(0, min(*s.RenewBeforePercentage, 100)))
	}
	return life / 3
}

// renewal is when a certificate is due. One that was not issued here may be too short for renewBefore.
func (s *certificateSpec) renewal(c *x509.Certificate) time.Time {
	life := c.NotAfter.Sub(c.NotBefore)
	before := s.renewBefore(life)
	if before >= life {
		before = life / 3
	}
	due := c.NotAfter.Add(-before).Truncate(time.Second)
	if due.Equal(c.NotBefore) {
		return due.Add(time.Second) // or it would be due as it is issued
	}
	return due
}

// template is the certificate that the spec asks for now, without a serial number.
func (s *certificateSpec) template() (*x509.Certificate, error) {
	now, subject := time.Now().Truncate(time.Second), s.Subject
	c := &x509.Certificate{
		Subject: pkix.Name{
			CommonName: s.CommonName, Organization: subject.Organizations, OrganizationalUnit: subject.OrganizationalUnits,
			Country: subject.Countries, Province: subject.Provinces, Locality: subject.Localities,
			StreetAddress: subject.StreetAddresses, PostalCode: subject.PostalCodes, SerialNumber: subject.SerialNumber,
		},
		DNSNames: s.DNSNames, EmailAddresses: s.EmailAddresses, IsCA: s.IsCA, BasicConstraintsValid: true,
		NotBefore: now, NotAfter: now.Add(s.duration()),
	}
	for _, address := range s.IPAddresses {
		ip := net.ParseIP(address)
		if ip == nil {
			return nil, fmt.Errorf("%q in ipAddresses", address)
		}
		c.IPAddresses = append(c.IPAddresses, ip)
	}
	for _, uri := range s.URIs {
		parsed, err := url.Parse(uri)
		if err != nil {
			return nil, fmt.Errorf("%q in uris", uri)
		}
		c.URIs = append(c.URIs, parsed)
	}
	if len(s.Usages) == 0 {
		c.KeyUsage = x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment
	}
	if s.IsCA {
		c.KeyUsage |= x509.KeyUsageCertSign
	}
	for _, name := range s.Usages {
		if usage, ok := keyUsages[name]; ok {
			c.KeyUsage |= usage
		} else if usage, ok := extendedUsages[name]; ok {
			c.ExtKeyUsage = append(c.ExtKeyUsage, usage)
		} else {
			return nil, fmt.Errorf("%q in usages", name)
		}
	}
	return c, nil
}

// names is whom a certificate is for, in a form to compare.
func names(c *x509.Certificate) string {
	return sets([]string{c.Subject.CommonName}, c.DNSNames, c.EmailAddresses, printed(c.IPAddresses), printed(c.URIs))
}

// terms is the rest of what a spec decides, in a form to compare.
func terms(c *x509.Certificate) string {
	s := c.Subject
	return fmt.Sprintln(c.IsCA, c.KeyUsage, c.NotAfter.Sub(c.NotBefore), s.SerialNumber,
		sets(printed(c.ExtKeyUsage), s.Organization, s.OrganizationalUnit, s.Country, s.Province, s.Locality, s.StreetAddress, s.PostalCode))
}

func sets(lists ...[]string) string {
	for i, list := range lists {
		lists[i] = slices.Sorted(slices.Values(list))
	}
	return fmt.Sprintf("%q", lists)
}

func printed[T any](values []T) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = fmt.Sprint(value)
	}
	return texts
}
