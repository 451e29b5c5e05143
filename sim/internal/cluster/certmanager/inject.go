package certmanager

import (
	"encoding/base64"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	certutil "k8s.io/client-go/util/cert"

	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

const (
	injectFrom       = Group + "/inject-ca-from"
	injectFromSecret = Group + "/inject-ca-from-secret"
	injectServerCA   = Group + "/inject-apiserver-ca"
	allowInjection   = Group + "/allow-direct-injection"
)

// inject keeps the caBundle of each webhook of a configuration or a CRD.
func (a *Actor) inject(who id, object apiserver.Object) error {
	ca := a.authorityFor(who, object)
	if len(ca) == 0 {
		return nil
	}
	updated := runtime.DeepCopyJSON(object)
	webhooks, _ := updated["webhooks"].([]any)
	if conversion, found, _ := unstructured.NestedFieldNoCopy(updated, "spec", "conversion", "webhook"); found {
		webhooks = []any{conversion}
	}
	for _, webhook := range webhooks {
		fields, _ := webhook.(map[string]any)
		if config, ok := fields["clientConfig"].(map[string]any); ok {
			old, _ := base64.StdEncoding.DecodeString(text(config, "caBundle"))
			config["caBundle"] = base64.StdEncoding.EncodeToString(merge(old, ca))
		}
	}
	if reflect.DeepEqual(updated, object) {
		return nil
	}
	return a.write("update", "cert-manager-cainjector", who, "", updated)
}

// authorityFor returns the ca.crt that an object's annotations ask for, if it is there and may be used.
func (a *Actor) authorityFor(who id, object apiserver.Object) []byte {
	if annotation(object, injectServerCA) == "true" {
		a.refuse(who, "the annotation "+injectServerCA)
		return nil
	}
	if namespace, name, ok := strings.Cut(annotation(object, injectFrom), "/"); ok {
		source := a.read(who, id{certificates, namespace, name})
		if secret := a.readSecret(who, namespace, text(source, "spec", "secretName")); secret != nil && secret.Annotations[certificateName] == name {
			return secret.Data[caKey]
		}
	} else if namespace, name, ok := strings.Cut(annotation(object, injectFromSecret), "/"); ok {
		if secret := a.readSecret(who, namespace, name); secret != nil && secret.Annotations[allowInjection] == "true" {
			return secret.Data[caKey]
		}
	}
	return nil
}

// merge adds to a bundle and drops what has expired, so that a server is trusted until it has loaded its renewed certificate.
func merge(bundle, ca []byte) []byte {
	old, _ := certutil.ParseCertsPEM(bundle)
	added, err := certutil.ParseCertsPEM(ca)
	if err != nil {
		return bundle
	}
	var merged []byte
	all := slices.Concat(old, added)
	for i, c := range all {
		if !time.Now().After(c.NotAfter) && !slices.ContainsFunc(all[:i], c.Equal) {
			merged = append(merged, encodePEM(certutil.CertificateBlockType, c.Raw)...)
		}
	}
	if merged == nil {
		return ca
	}
	return merged
}
