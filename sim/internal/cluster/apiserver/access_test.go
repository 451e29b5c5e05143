package apiserver

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestDenyTakesAwayWhatRBACAllows(t *testing.T) {
	c := newCluster(t, Options{Deny: func(u User, r *Request) bool { return u.Name == "manager" && r.Verb == "create" }})
	c.user.Name = "manager"
	c.must(200, "GET", configMaps, "")
	equal(t, "message", at(c.must(403, "POST", configMaps, "{metadata: {name: c}}"), "message"),
		`configmaps is forbidden: User "manager" cannot create resource "configmaps" in API group "" in the namespace "default"`)
	c.must(403, "APPLY", configMaps+"/c?fieldManager=m", "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}")
}

func TestOwnerReferencesAreEnforcedOnlyIfAsked(t *testing.T) {
	for enforce, status := range map[bool]int{false: 201, true: 403} {
		c := newCluster(t, Options{EnforceOwnerReferences: enforce, Deny: func(_ User, r *Request) bool { return r.Subresource == "finalizers" }})
		c.must(status, "POST", configMaps, "{metadata: {name: c, ownerReferences: [{"+widget+", name: w, uid: u, blockOwnerDeletion: true}]}}")
	}
}

func TestTokensEnd(t *testing.T) {
	const accounts = "/api/v1/namespaces/default/serviceaccounts"
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t, Options{})
		c.must(201, "POST", accounts, "{metadata: {name: a}}")
		c.must(201, "POST", "/api/v1/namespaces/default/secrets", "{metadata: {name: s}}")
		var tokens []string
		for _, spec := range []string{"expirationSeconds: 600", "boundObjectRef: {kind: Secret, name: s}", ""} {
			tokens = append(tokens, at(c.must(201, "POST", accounts+"/a/token", "{spec: {"+spec+"}}"), "status.token"))
		}
		statuses := func() (all []int) {
			for _, token := range tokens {
				r := c.request("GET", "/version", "")
				r.Header.Set("Authorization", "Bearer "+token)
				all = append(all, c.Serve(context.Background(), r).Status)
			}
			return all
		}
		time.Sleep(599 * time.Second)
		equal(t, "at first", statuses(), "[200 200 200]")
		time.Sleep(time.Second)
		equal(t, "after ten minutes", statuses(), "[401 200 200]")
		c.must(200, "DELETE", "/api/v1/namespaces/default/secrets/s", "")
		equal(t, "without the secret", statuses(), "[401 401 200]")
		c.must(200, "DELETE", accounts+"/a", "")
		c.must(201, "POST", accounts, "{metadata: {name: a}}")
		equal(t, "with a new account of that name", statuses(), "[401 401 401]")
	})
}
