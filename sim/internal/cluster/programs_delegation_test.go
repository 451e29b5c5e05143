package cluster

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestAnAggregatedServerFindsHowToAuthenticate(t *testing.T) {
	expect(t, func(r *rig) {
		look := func() {
			data, _ := r.Get(corev1.Resource("configmaps"), "kube-system", "extension-apiserver-authentication")["data"].(map[string]any)
			r.note(data["requestheader-client-ca-file"] == string(r.authority.PEM))
		}
		r.at(1, look)
		r.at(2, func() {
			r.do("POST", "/apis/apiregistration.k8s.io/v1/apiservices", `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.a.example.com},
				spec: {group: a.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: a}}}`)
		})
		r.at(3, look)
	}, "1s false", "3s true")
}
