package certmanager

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	certutil "k8s.io/client-go/util/cert"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// clusterNamespace holds the Secrets of ClusterIssuers.
const clusterNamespace = "cert-manager"

type issuerSpec struct {
	SelfSigned *issuerOptions `json:"selfSigned"`
	CA         *issuerOptions `json:"ca"`
}

type issuerOptions struct {
	SecretName             string   `json:"secretName"`
	CRLDistributionPoints  []string `json:"crlDistributionPoints"`
	OCSPServers            []string `json:"ocspServers"`
	IssuingCertificateURLs []string `json:"issuingCertificateURLs"`
}

// signer is an issuer that is ready. One that is SelfSigned has no key and no chain.
type signer struct {
	*issuerOptions
	key crypto.Signer
	// chain runs from the issuer's own certificate towards the root.
	chain []*x509.Certificate
}

func (a *Actor) syncIssuer(who id, object apiserver.Object) error {
	found, why := a.signerOf(who, who, object)
	if why.reason == "" {
		return nil
	}
	s := statusOf(object)
	s.set(object, ready, found != nil, why)
	return a.writeStatus(who, object, s)
}

// signerOf returns nil for an issuer that is not ready, and no cause if it has stopped the run.
func (a *Actor) signerOf(reader, issuer id, object apiserver.Object) (*signer, cause) {
	spec, err := decodeIssuer(object)
	if err != nil {
		a.refuse(issuer, err)
		return nil, cause{}
	}
	if spec.SelfSigned != nil {
		return &signer{issuerOptions: spec.SelfSigned}, cause{reason: "IsReady"}
	}
	secret := a.readSecret(reader, cmp.Or(issuer.namespace, clusterNamespace), spec.CA.SecretName)
	if secret == nil {
		return nil, cause{"ErrGetKeyPair", fmt.Sprintf("The Secret %q does not exist", spec.CA.SecretName)}
	}
	chain, _ := certutil.ParseCertsPEM(secret.Data[corev1.TLSCertKey])
	key := parseKey(secret.Data[corev1.TLSPrivateKeyKey])
	switch {
	case len(chain) == 0 || key == nil || !belongs(key, chain[0]):
		return nil, cause{"ErrGetKeyPair", fmt.Sprintf("The Secret %q holds no key pair", secret.Name)}
	case !chain[0].IsCA:
		return nil, cause{"ErrInvalidKeyPair", fmt.Sprintf("The certificate in the Secret %q is not a CA", secret.Name)}
	}
	roots, _ := certutil.ParseCertsPEM(secret.Data[caKey])
	for _, root := range roots {
		if top := chain[len(chain)-1]; !selfSigned(top) && !slices.ContainsFunc(chain, root.Equal) && top.CheckSignatureFrom(root) == nil {
			chain = append(chain, root)
		}
	}
	return &signer{spec.CA, key, chain}, cause{"KeyPairVerified", "Signing CA verified"}
}

func decodeIssuer(object apiserver.Object) (*issuerSpec, error) {
	fields, _ := object["spec"].(map[string]any)
	spec := &issuerSpec{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(fields, spec, true); err != nil {
		return nil, fmt.Errorf("an issuer other than selfSigned and ca, or an option of one: %w", err)
	}
	if (spec.SelfSigned == nil) == (spec.CA == nil) {
		return nil, errors.New("an issuer that is not exactly one of selfSigned and ca")
	}
	return spec, nil
}

// sign returns the contents of tls.crt and ca.crt. The first leaves a root out.
func (s *signer) sign(template *x509.Certificate, key crypto.Signer) (chain, ca []byte, err error) {
	template.CRLDistributionPoints, template.OCSPServer, template.IssuingCertificateURL = s.CRLDistributionPoints, s.OCSPServers, s.IssuingCertificateURLs
	parent, parentKey := template, key
	if s.key != nil {
		parent, parentKey = s.chain[0], s.key
	}
	// With no source of chance, ECDSA signs by RFC 6979. The other algorithms need none.
	der, err := x509.CreateCertificate(nil, template, parent, key.Public(), parentKey)
	if err != nil {
		return nil, nil, err
	}
	chain = encodePEM(certutil.CertificateBlockType, der)
	ca = chain
	for _, link := range s.chain {
		if ca = encodePEM(certutil.CertificateBlockType, link.Raw); !selfSigned(link) {
			chain = append(chain, ca...)
		}
	}
	return chain, ca, nil
}

func selfSigned(c *x509.Certificate) bool {
	return bytes.Equal(c.RawSubject, c.RawIssuer) && c.CheckSignatureFrom(c) == nil
}
