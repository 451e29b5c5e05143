package apiserver

import (
	"fmt"
	"strings"
	"testing"
)

const (
	apiServicesPath = "/apis/apiregistration.k8s.io/v1/apiservices"
	forecasts       = `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.weather.example.com},
		spec: {group: weather.example.com, version: v1, groupPriorityMinimum: 10, versionPriority: 10, service: {namespace: default, name: weather}}}`
)

func TestAnAPIServiceIsStored(t *testing.T) {
	c := newCluster(t, Options{})
	const path = apiServicesPath + "/v1.weather.example.com"
	equal(t, "the port", at(c.must(201, "APPLY", path+"?fieldManager=a", forecasts), "spec.service.port"), 443)
	c.must(409, "APPLY", path+"?fieldManager=b", strings.Replace(forecasts, "versionPriority: 10", "versionPriority: 11", 1))
	c.must(422, "MERGE", path, "{spec: {version: v2}}")
	c.must(422, "MERGE", path, "{spec: {insecureSkipTLSVerify: true, caBundle: AAAA}}")
	c.must(422, "MERGE", path+"/status", "{status: {conditions: [{type: Available, status: Perhaps}]}}")
	equal(t, "the bundle", at(c.must(200, "MERGE", path, "{spec: {caBundle: AAAA}}"), "spec.caBundle"), "AAAA")
}

func TestAnAggregatedAPIIsRefusedOnlyWhileItIsRegistered(t *testing.T) {
	c := newCluster(t, Options{})
	check := func(listed bool, refusal string) {
		t.Helper()
		equal(t, "in discovery", strings.Contains(string(c.do("GET", "/apis", "").Body), "weather.example.com/v1"), listed)
		for _, path := range []string{"/apis/weather.example.com/v1", "/apis/weather.example.com/v1/forecasts"} {
			if got := c.do("GET", path, ""); got.Err == nil || (got.Unmodelled != "") != listed || !strings.Contains(got.Unmodelled, refusal) {
				t.Errorf("%s: got %d and %q", path, got.Status, got.Unmodelled)
			}
		}
		got := c.do("GET", "/apis/weather.example.com/v2/forecasts", "")
		equal(t, "another version", fmt.Sprint(got.Status, got.Unmodelled), 404)
	}
	c.must(201, "POST", apiServicesPath, forecasts)
	c.must(200, "MERGE", apiServicesPath+"/v1.weather.example.com/status", "{status: {conditions: [{type: Available, status: 'True'}]}}")
	check(true, "the aggregated API weather.example.com/v1")
	c.must(200, "DELETE", apiServicesPath+"/v1.weather.example.com", "")
	check(false, "")
}
