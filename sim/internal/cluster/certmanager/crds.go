package certmanager

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Group is the API group of cert-manager's kinds.
const Group = "cert-manager.io"

type property = apiextensionsv1.JSONSchemaProps

// CRDs returns definitions of Issuer, ClusterIssuer and Certificate, for a scenario that
// brings none. They keep the fields that they do not name, so that the actor sees those too.
func CRDs() []*apiextensionsv1.CustomResourceDefinition {
	text, number := property{Type: "string"}, property{Type: "integer"}
	texts := property{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &text}}
	condition := open(map[string]property{
		"type": text, "status": text, "reason": text, "message": text, "lastTransitionTime": text, "observedGeneration": number,
	}, "type", "status")
	conditions := property{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &condition}}

	issuerSpec := open(map[string]property{"selfSigned": open(nil), "ca": open(map[string]property{"secretName": text}, "secretName")})
	issuerStatus := open(map[string]property{"conditions": conditions})
	certificateSpec := open(map[string]property{
		"secretName": text, "secretTemplate": open(nil), "issuerRef": open(map[string]property{"name": text, "kind": text, "group": text}, "name"),
		"commonName": text, "subject": open(nil), "dnsNames": texts, "ipAddresses": texts, "uris": texts, "emailAddresses": texts,
		"isCA": {Type: "boolean"}, "usages": texts, "duration": text, "renewBefore": text, "renewBeforePercentage": number,
		"privateKey": open(map[string]property{"algorithm": text, "size": number, "encoding": text, "rotationPolicy": text}),
	}, "secretName", "issuerRef")
	certificateStatus := open(map[string]property{
		"conditions": conditions, "notBefore": text, "notAfter": text, "renewalTime": text, "revision": number,
	})
	return []*apiextensionsv1.CustomResourceDefinition{
		define(certificateKind, apiextensionsv1.NamespaceScoped, certificateSpec, certificateStatus),
		define(clusterIssuerKind, apiextensionsv1.ClusterScoped, issuerSpec, issuerStatus),
		define(issuerKind, apiextensionsv1.NamespaceScoped, issuerSpec, issuerStatus),
	}
}

const (
	certificateKind   = "Certificate"
	clusterIssuerKind = "ClusterIssuer"
	issuerKind        = "Issuer"
)

func open(properties map[string]property, required ...string) property {
	return property{Type: "object", Properties: properties, Required: required, XPreserveUnknownFields: new(true)}
}

func define(kind string, scope apiextensionsv1.ResourceScope, spec, status property) *apiextensionsv1.CustomResourceDefinition {
	singular := strings.ToLower(kind)
	root := property{Type: "object", Required: []string{"spec"}, Properties: map[string]property{
		"apiVersion": {Type: "string"}, "kind": {Type: "string"}, "metadata": {Type: "object"}, "spec": spec, "status": status,
	}}
	return &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: singular + "s." + Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: Group, Scope: scope,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, ListKind: kind + "List", Singular: singular, Plural: singular + "s"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: root.DeepCopy()},
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
			}},
		},
	}
}
