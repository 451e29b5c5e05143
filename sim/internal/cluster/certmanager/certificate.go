package certmanager

import (
	"cmp"
	"crypto"
	"crypto/x509"
	"fmt"
	"maps"
	"math/big"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	certutil "k8s.io/client-go/util/cert"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

const (
	caKey           = "ca.crt"
	certificateName = Group + "/certificate-name"
	issuerName      = Group + "/issuer-name"
	issuerKindName  = Group + "/issuer-kind"
	issuerGroup     = Group + "/issuer-group"
)

// certificate is a Certificate during one sync.
type certificate struct {
	id
	spec   *certificateSpec
	status *status
	want   *x509.Certificate
	// secret, and the leaf and the key in it, are nil where they are missing or damaged.
	secret *corev1.Secret
	leaf   *x509.Certificate
	key    crypto.Signer
}

func (a *Actor) syncCertificate(who id, object apiserver.Object) error {
	if text(object, "metadata", "deletionTimestamp") != "" {
		return nil
	}
	c := &certificate{id: who, status: statusOf(object)}
	var err error
	if c.spec, err = decodeCertificate(object); err == nil {
		c.want, err = c.spec.template()
	}
	if err != nil {
		a.refuse(who, err)
		return nil
	}
	c.load(a.readSecret(who, who.namespace, c.spec.SecretName))

	why := c.fault()
	if why == nil && !time.Now().Before(c.spec.renewal(c.leaf)) {
		why = &cause{"Renewing", "The certificate is due for renewal"}
	}
	// Whoever sets the condition Issuing asks for a new certificate, as `cmctl renew` does.
	asked := meta.IsStatusConditionTrue(c.status.Conditions, issuing)
	switch {
	case a.contested(c):
	case why != nil || asked:
		var issued bool
		if issued, err = a.issue(c); issued {
			c.status.Revision++
			meta.RemoveStatusCondition(&c.status.Conditions, issuing)
		} else if !asked {
			c.status.set(object, issuing, true, *why)
		}
	default:
		err = a.applySecret(c, c.secret.Data[corev1.TLSCertKey], c.secret.Data[corev1.TLSPrivateKeyKey], c.secret.Data[caKey])
	}

	fault := c.fault()
	c.status.set(object, ready, fault == nil, *cmp.Or(fault, &cause{ready, "Certificate is up to date and has not expired"}))
	c.status.NotBefore, c.status.NotAfter, c.status.RenewalTime = nil, nil, nil
	if c.leaf != nil {
		renewal := c.spec.renewal(c.leaf)
		c.status.NotBefore, c.status.NotAfter = new(metav1.NewTime(c.leaf.NotBefore)), new(metav1.NewTime(c.leaf.NotAfter))
		c.status.RenewalTime = new(metav1.NewTime(renewal))
		a.wake(who, renewal)
		a.wake(who, c.leaf.NotAfter.Add(time.Second))
	}
	return cmp.Or(a.writeStatus(who, object, c.status), err)
}

func (c *certificate) load(secret *corev1.Secret) {
	if c.secret, c.leaf, c.key = secret, nil, nil; secret == nil {
		return
	}
	if chain, err := certutil.ParseCertsPEM(secret.Data[corev1.TLSCertKey]); err == nil {
		c.leaf = chain[0]
	}
	c.key = parseKey(secret.Data[corev1.TLSPrivateKeyKey])
}

// fault says why the Secret does not satisfy the Certificate, or is nil.
func (c *certificate) fault() *cause {
	if c.secret == nil {
		return &cause{"DoesNotExist", "Issuing certificate as Secret does not exist"}
	}
	notes, ref := c.secret.Annotations, c.spec.IssuerRef
	switch {
	case len(c.secret.Data[corev1.TLSCertKey]) == 0 || len(c.secret.Data[corev1.TLSPrivateKeyKey]) == 0:
		return &cause{"MissingData", "The Secret lacks a key or a certificate"}
	case c.leaf == nil:
		return &cause{"InvalidCertificate", "The Secret's certificate cannot be read"}
	case c.key == nil || !belongs(c.key, c.leaf):
		return &cause{"InvalidKeyPair", "The Secret's key is not that of its certificate"}
	case cmp.Or(notes[issuerName], ref.Name) != ref.Name || cmp.Or(notes[issuerKindName], issuerKind) != cmp.Or(ref.Kind, issuerKind):
		return &cause{"IncorrectIssuer", "The Secret is from another issuer"}
	case cmp.Or(notes[certificateName], c.name) != c.name:
		return &cause{"IncorrectCertificate", fmt.Sprintf("The Secret is that of the Certificate %q", notes[certificateName])}
	case !c.spec.PrivateKey.fits(c.key):
		return &cause{"SecretMismatch", "The Secret's key has another algorithm or size than the spec"}
	case c.status.Revision == 0 && names(c.leaf) != names(c.want):
		// Of a certificate that it finds in place, cert-manager checks only the names.
		return &cause{"SecretMismatch", "The Secret's certificate is for other names than the spec"}
	case c.status.Revision > 0 && names(c.leaf)+terms(c.leaf) != names(c.want)+terms(c.want):
		return &cause{"RequestChanged", "The spec has changed since the certificate was issued"}
	case time.Now().After(c.leaf.NotAfter):
		return &cause{"Expired", "Certificate expired on " + c.leaf.NotAfter.Format(time.RFC1123)}
	}
	return nil
}

// contested says that another Certificate holds the Secret, and still wants it.
func (a *Actor) contested(c *certificate) bool {
	if c.secret == nil {
		return false
	}
	holder := cmp.Or(c.secret.Annotations[certificateName], c.name)
	return holder != c.name && text(a.read(c.id, id{certificates, c.namespace, holder}), "spec", "secretName") == c.spec.SecretName
}

// issue writes a new certificate, unless it has to wait for its issuer or for the user.
func (a *Actor) issue(c *certificate) (issued bool, err error) {
	issuer := id{issuers, c.namespace, c.spec.IssuerRef.Name}
	if c.spec.IssuerRef.Kind == clusterIssuerKind {
		issuer.resource, issuer.namespace = clusterIssuers, ""
	}
	object := a.read(c.id, issuer)
	if object == nil {
		return false, nil
	}
	signer, _ := a.signerOf(c.id, issuer, object)
	keep := c.key != nil && c.spec.PrivateKey.RotationPolicy == "Never"
	if signer == nil || keep && !c.spec.PrivateKey.fits(c.key) {
		return false, nil
	}
	seed, key := a.key.With(c.String()).Int(c.status.Revision).Int(time.Now().UnixNano()), c.key
	if !keep {
		key = a.keys.generate(c.spec.PrivateKey, seed)
	}
	c.want.SerialNumber = new(big.Int).SetBytes(draw(seed.With("serial"), 16))
	chain, ca, err := signer.sign(c.want, key)
	var keyPEM []byte
	if err == nil {
		keyPEM, err = c.spec.PrivateKey.encode(key)
	}
	if err == nil {
		_, err = certutil.ParseCertsPEM(chain)
	}
	if err != nil {
		a.refuse(c.id, fmt.Errorf("a certificate that cannot be made: %w", err))
		return false, nil
	}
	if err := a.applySecret(c, chain, keyPEM, ca); err != nil {
		return false, err
	}
	c.load(a.readSecret(c.id, c.namespace, c.spec.SecretName))
	return true, nil
}

// applySecret leaves alone what others have put into the Secret, and drops what the secretTemplate no longer has.
func (a *Actor) applySecret(c *certificate, chain, key, ca []byte) error {
	parsed, err := certutil.ParseCertsPEM(chain)
	if err != nil {
		return err
	}
	ref, kind := c.spec.IssuerRef, corev1.SecretTypeTLS
	if c.secret != nil {
		kind = c.secret.Type
	}
	secret := corev1apply.Secret(c.spec.SecretName, c.namespace).WithType(kind).
		WithData(map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: key}).
		WithLabels(c.spec.SecretTemplate.Labels).WithLabels(map[string]string{"controller." + Group + "/fao": "true"}).
		WithAnnotations(c.spec.SecretTemplate.Annotations).WithAnnotations(describe(parsed[0])).
		WithAnnotations(map[string]string{certificateName: c.name, issuerName: ref.Name, issuerKindName: ref.Kind, issuerGroup: ref.Group})
	if len(ca) > 0 {
		secret.Data[caKey] = ca
	}
	return a.write("patch", "cert-manager-certificates-issuing", id{secrets, c.namespace, c.spec.SecretName}, "", secret)
}

// describe returns the annotations that repeat what a certificate says.
func describe(c *x509.Certificate) map[string]string {
	s, notes := c.Subject, map[string]string{}
	add := func(lists map[string][]string) {
		for name, values := range lists {
			notes[Group+"/"+name] = strings.Join(values, ",")
		}
	}
	add(map[string][]string{
		"email-sans": c.EmailAddresses, "subject-organizations": s.Organization, "subject-organizationalunits": s.OrganizationalUnit,
		"subject-countries": s.Country, "subject-provinces": s.Province, "subject-localities": s.Locality,
		"subject-streetaddresses": s.StreetAddress, "subject-postalcodes": s.PostalCode, "subject-serialnumber": {s.SerialNumber},
	})
	maps.DeleteFunc(notes, func(_, value string) bool { return value == "" })
	add(map[string][]string{"common-name": {s.CommonName}, "alt-names": c.DNSNames, "ip-sans": printed(c.IPAddresses), "uri-sans": printed(c.URIs)})
	return notes
}
