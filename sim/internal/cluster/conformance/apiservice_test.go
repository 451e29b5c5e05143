//go:build envtest

package conformance

func init() {
	// Each write is a dry run, as an APIService with no server would disturb the other cases' discovery.
	add("APIService: is defaulted and validated", func(c *pair) {
		create := func(status int, name, rest string) {
			c.do(status, "POST", "/apis/apiregistration.k8s.io/v1/apiservices?dryRun=All", "{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: "+name+
				", finalizers: [bare]}, spec: {group: a.example.com, version: v1, groupPriorityMinimum: 1, service: {namespace: a, name: b}, "+rest+"}}")
		}
		create(201, "v1.a.example.com", "versionPriority: 1")
		create(422, "other", "versionPriority: 1")
		create(422, "v1.a.example.com", "versionPriority: 0")
		create(422, "v1.a.example.com", "versionPriority: 1, insecureSkipTLSVerify: true, caBundle: AAAA")
	})
}
