package health

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// input is a ConfigMap that the operand needs, with the sub-controller that minds it.
type input struct {
	// name starts the types of the sub-controller's conditions.
	name      string
	configMap string
	// check returns the data to copy, or what is wrong with the source.
	check func(data map[string]string) (map[string]string, error)
}

var inputs = []input{
	{name: "CloudConfig", configMap: "cloud-config", check: checkCloudConfig},
	{name: "TrustedCABundle", configMap: "trusted-ca-bundle", check: checkBundle},
}

func (s *system) sourceKey(in input) client.ObjectKey {
	return client.ObjectKey{Namespace: s.settings.SourceNamespace, Name: in.configMap}
}

func (s *system) copyKey(in input) client.ObjectKey {
	return client.ObjectKey{Namespace: s.settings.OperandNamespace, Name: in.configMap}
}

func checkCloudConfig(data map[string]string) (map[string]string, error) {
	var missing []string
	for _, key := range []string{"provider", "region"} {
		if strings.TrimSpace(data[key]) == "" {
			missing = append(missing, key)
		}
	}
	if len(missing) > 0 {
		return nil, errors.New("it has no " + strings.Join(missing, " and no "))
	}
	return data, nil
}

const bundleKey = "ca-bundle.crt"

func checkBundle(data map[string]string) (map[string]string, error) {
	// A byte-order mark would hide the certificate after it from the operand.
	bundle := strings.ReplaceAll(data[bundleKey], "\ufeff", "")
	certs, err := cert.ParseCertsPEM([]byte(bundle))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", bundleKey, err)
	}
	// The parser passes over what it does not know: a block cut short, or a private key.
	if blocks := strings.Count(bundle, "-----BEGIN"); blocks != len(certs) {
		return nil, fmt.Errorf("%s: only %d of %d PEM blocks are certificates", bundleKey, len(certs), blocks)
	}
	return map[string]string{bundleKey: bundle}, nil
}
