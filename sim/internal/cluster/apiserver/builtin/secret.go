package builtin

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var dataPath = field.NewPath("data")

func defaultSecret(s *corev1.Secret) {
	fill(&s.Type, corev1.SecretTypeOpaque)
	for key, text := range s.StringData {
		if s.Data == nil {
			s.Data = map[string][]byte{}
		}
		s.Data[key] = []byte(text)
	}
	s.StringData = nil
}

func validateSecret(f *fieldErrors, s, old *corev1.Secret) {
	if old != nil {
		f.immutable(field.NewPath("type"), s.Type, old.Type)
		if f.sealed(s.Immutable, old.Immutable) {
			f.forbidIf(!same(s.Data, old.Data), dataPath, sealedMessage)
		}
	}
	if checkData(f, dataPath, s.Data) > corev1.MaxSecretSize {
		f.add(field.TooLong(dataPath, "", corev1.MaxSecretSize))
	}
	has := func(key string) bool { _, ok := s.Data[key]; return ok }
	switch s.Type {
	case corev1.SecretTypeServiceAccountToken:
		f.require(s.Annotations[corev1.ServiceAccountNameKey] != "", field.NewPath("metadata", "annotations").Key(corev1.ServiceAccountNameKey))
	case corev1.SecretTypeDockercfg:
		f.dockerConfig(s, corev1.DockerConfigKey)
	case corev1.SecretTypeDockerConfigJson:
		f.dockerConfig(s, corev1.DockerConfigJsonKey)
	case corev1.SecretTypeBasicAuth:
		either := has(corev1.BasicAuthUsernameKey) || has(corev1.BasicAuthPasswordKey)
		f.require(either, dataPath.Key(corev1.BasicAuthUsernameKey))
		f.require(either, dataPath.Key(corev1.BasicAuthPasswordKey))
	case corev1.SecretTypeSSHAuth:
		f.require(len(s.Data[corev1.SSHAuthPrivateKey]) > 0, dataPath.Key(corev1.SSHAuthPrivateKey))
	case corev1.SecretTypeTLS:
		f.require(has(corev1.TLSCertKey), dataPath.Key(corev1.TLSCertKey))
		f.require(has(corev1.TLSPrivateKeyKey), dataPath.Key(corev1.TLSPrivateKeyKey))
	}
}

func (f *fieldErrors) dockerConfig(s *corev1.Secret, key string) {
	if data, has := s.Data[key]; f.require(has, dataPath.Key(key)) {
		if err := json.Unmarshal(data, &map[string]any{}); err != nil {
			f.invalid(dataPath.Key(key), "<secret contents redacted>", err.Error())
		}
	}
}

func validateConfigMap(f *fieldErrors, cm, old *corev1.ConfigMap) {
	binaryPath := field.NewPath("binaryData")
	if old != nil && f.sealed(cm.Immutable, old.Immutable) {
		f.forbidIf(!same(cm.Data, old.Data), dataPath, sealedMessage)
		f.forbidIf(!same(cm.BinaryData, old.BinaryData), binaryPath, sealedMessage)
	}
	for _, key := range sortedKeys(cm.BinaryData) {
		_, twice := cm.Data[key]
		f.invalidIf(twice, dataPath.Key(key), key, "duplicate of key present in binaryData")
	}
	if checkData(f, dataPath, cm.Data)+checkData(f, binaryPath, cm.BinaryData) > corev1.MaxSecretSize {
		f.add(field.TooLong(field.NewPath(""), "", corev1.MaxSecretSize))
	}
}

const sealedMessage = "field is immutable when `immutable` is set"

// sealed says whether an object was immutable, and checks that it still is.
func (f *fieldErrors) sealed(is, was *bool) bool {
	sealed := was != nil && *was
	f.forbidIf(sealed && (is == nil || !*is), field.NewPath("immutable"), sealedMessage)
	return sealed
}

// checkData checks the keys, and returns the size of the values.
func checkData[V string | []byte](f *fieldErrors, p *field.Path, data map[string]V) (size int) {
	for _, key := range sortedKeys(data) {
		f.invalid(p.Key(key), key, utilvalidation.IsConfigMapKey(key)...)
		size += len(data[key])
	}
	return size
}
