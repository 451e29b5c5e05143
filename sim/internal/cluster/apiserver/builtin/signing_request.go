package builtin

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var keyUsages = []certificatesv1.KeyUsage{
	"any", "cert sign", "client auth", "code signing", "content commitment", "crl sign", "data encipherment", "decipher only",
	"digital signature", "email protection", "encipher only", "ipsec end system", "ipsec tunnel", "ipsec user", "key agreement",
	"key encipherment", "microsoft sgc", "netscape sgc", "ocsp signing", "s/mime", "server auth", "signing", "timestamping",
}

// prepareSigningRequest undoes an update of the spec, as a real server does without a word.
func prepareSigningRequest(request, old *certificatesv1.CertificateSigningRequest, _ Cluster) error {
	if old != nil {
		request.Spec = *old.Spec.DeepCopy()
	}
	return nil
}

func validateSigningRequest(f *fieldErrors, request, _ *certificatesv1.CertificateSigningRequest) {
	spec := &request.Spec
	if err := checkCertificateRequest(spec.Request); err != nil {
		f.invalid(specPath.Child("request"), field.OmitValueType{}, err.Error())
	}
	f.require(len(spec.Usages) > 0, specPath.Child("usages"))
	seen := map[certificatesv1.KeyUsage]bool{}
	for i, usage := range spec.Usages {
		oneOf(f, specPath.Child("usages").Index(i), usage, keyUsages...)
		unique(f, specPath.Child("usages").Index(i), seen, usage)
	}
	if p := specPath.Child("signerName"); f.require(spec.SignerName != "", p) {
		domain, path, _ := strings.Cut(spec.SignerName, "/")
		f.invalidIf(len(utilvalidation.IsFullyQualifiedDomainName(p, domain))+len(utilvalidation.IsDNS1123Subdomain(path)) > 0, p, spec.SignerName,
			"must be a fully qualified domain and path of the form 'example.com/signer-name'")
		f.invalidIf(spec.SignerName == "kubernetes.io/legacy-unknown", p, spec.SignerName, "the legacy signerName is not allowed via this API version")
	}
	seconds := spec.ExpirationSeconds
	f.invalidIf(seconds != nil && *seconds < 600, specPath.Child("expirationSeconds"), seconds, "may not specify a duration less than 600 seconds (10 minutes)")
}

func checkCertificateRequest(text []byte) error {
	block, _ := pem.Decode(text)
	if block == nil || block.Type != "CERTIFICATE REQUEST" {
		return errors.New("PEM block type must be CERTIFICATE REQUEST")
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return err
	}
	return request.CheckSignature()
}
