//go:build patched

package programs_test

import "testing"

func TestAPodThatUsesItsNodesDNS(t *testing.T) {
	getting := func(url string) string {
		return "run " + write(t, `extends: TESTDATA/scenarios/peers.yaml
programs: {operator: {args: ["--notify=`+url+`"]}}
services: {far: {hosts: [far.example.com], replies: [{body: far}]}}
timeline: [{at: 0s, patch: {kind: Deployment, merge: {spec: {template: {spec: {dnsPolicy: Default}}}}}}]
expect: {reached: answered == 1}
`)
	}
	ctrlsim(t, 0, getting("http://far.example.com"))
	ctrlsim(t, 1, getting("http://peer.shop.svc"), "lookup peer.shop.svc: no such host")
	ctrlsim(t, 1, getting("https://kubernetes.default.svc/version"), "lookup kubernetes.default.svc: no such host")
}
