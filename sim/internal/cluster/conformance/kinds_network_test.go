//go:build envtest

package conformance

func init() {
	const backend = "{service: {name: web, port: {number: 80}}}"
	for _, k := range []kindTrial{
		{
			kind: "Service", path: services, least: "spec: {selector: {app: web}, ports: [{port: 80}]}",
			taken: inSpec("clusterIP: None", "clusterIP: None, selector: null, ports: null", "type: NodePort", "type: LoadBalancer",
				"type: LoadBalancer, externalTrafficPolicy: Local", "type: LoadBalancer, allocateLoadBalancerNodePorts: false",
				"type: ExternalName, externalName: example.com, selector: null", "sessionAffinity: ClientIP", "ipFamilyPolicy: PreferDualStack",
				"ports: [{name: a, port: 53, protocol: UDP, targetPort: dns}, {name: b, port: 53}]", "externalIPs: [192.0.2.1]"),
			refused: append(inSpec("ports: null", "ports: [{port: 1}, {port: 2}]", "ports: [{name: a, port: 1}, {name: a, port: 2}]", "ports: [{name: a, port: 1}, {name: b, port: 1}]",
				"ports: [{port: 0}]", "ports: [{port: 1, targetPort: much-too-long-a-name}]", "ports: [{port: 1, nodePort: 30001}]", "type: NodePort, ports: [{port: 1, nodePort: 80}]",
				"type: NodePort, clusterIP: None", "type: ExternalName", "type: Other", "selector: {a: 'b c'}", "externalTrafficPolicy: Local",
				"loadBalancerClass: example.com/lb", "ipFamilyPolicy: RequireDualStack", "ipFamilies: [IPv6]",
				"externalIPs: [words]", "type: LoadBalancer, loadBalancerSourceRanges: [words]", "type: NodePort, externalTrafficPolicy: Other", "internalTrafficPolicy: Other",
				"sessionAffinity: ClientIP, sessionAffinityConfig: {clientIP: {timeoutSeconds: 90000}}"), "metadata: {name: 1st}"),
			frozen: inSpec("clusterIP: None"),
			changes: inSpec("clusterIP: null, clusterIPs: null", "type: NodePort", "ports: [{port: 81}]", "type: LoadBalancer, externalTrafficPolicy: Local",
				"healthCheckNodePort: null", "type: ClusterIP", "type: ExternalName, externalName: example.com, internalTrafficPolicy: null", "type: LoadBalancer, externalName: null"),
			statuses: []string{"loadBalancer: {ingress: [{ip: 192.0.2.1}]}"},
		},
		{
			kind: "Ingress", path: inNamespace("networking.k8s.io/v1", "ingresses"), least: "spec: {defaultBackend: " + backend + "}",
			taken: inSpec("rules: [{host: '*.example.com', http: {paths: [{path: /, pathType: Prefix, backend: " + backend + "}]}}]"),
			refused: inSpec("defaultBackend: null", "defaultBackend: {service: null}", "defaultBackend: {service: {port: {name: http}}}", "defaultBackend: {service: {port: null}}",
				"rules: [{host: 192.0.2.1}]", "rules: [{host: Example.com}]", "rules: [{http: {paths: [{path: /, backend: "+backend+"}]}}]",
				"rules: [{http: {paths: [{path: a, pathType: Exact, backend: "+backend+"}]}}]", "tls: [{hosts: ['']}]"),
			changes: inSpec("ingressClassName: other"),
		},
		{
			kind: "IngressClass", path: "/apis/networking.k8s.io/v1/ingressclasses", least: "spec: {controller: example.com/ingress}",
			taken: inSpec("parameters: {kind: K, name: p}"), refused: inSpec("controller: plain"), frozen: inSpec("controller: example.com/other"),
		},
		{
			kind: "NetworkPolicy", path: inNamespace("networking.k8s.io/v1", "networkpolicies"), least: "spec: {podSelector: {}}",
			taken: inSpec("egress: [{ports: [{port: 53}], to: [{ipBlock: {cidr: 192.0.2.0/24}}]}]"),
			refused: inSpec("ingress: [{from: [{}]}]", "egress: [{to: [{ipBlock: {cidr: 192.0.2.1}}]}]", "policyTypes: [Other]", "ingress: [{ports: [{port: 0}]}]",
				"ingress: [{from: [{ipBlock: {cidr: 192.0.2.0/24}, podSelector: {}}]}]"),
			changes: inSpec("ingress: [{}]"),
		},
		{
			kind: "Endpoints", path: namespace + "/endpoints",
			refused: framed("subsets: [{%}]", "ports: [{port: 1}]", "addresses: [{ip: words}]", "addresses: [{ip: 127.0.0.1}]", "addresses: [{ip: 192.0.2.1}], ports: [{port: 0}, {name: b, port: 1}]"),
		},
		{
			kind: "EndpointSlice", path: inNamespace("discovery.k8s.io/v1", "endpointslices"), least: "addressType: IPv4",
			taken: []string{"ports: [{port: 80}], endpoints: [{addresses: [192.0.2.1]}]"},
			refused: append(framed("endpoints: [{%}]", "", "addresses: [words]", "addresses: ['2001:db8::1']", "addresses: [127.0.0.1]", "addresses: [192.0.2.1], hostname: A.b",
				"addresses: [192.0.2.1], nodeName: ''", "addresses: [192.0.2.1], hints: {forZones: [{name: a}, {name: a}]}"),
				"addressType: null", "addressType: FQDN, endpoints: [{addresses: [a]}]", "ports: [{port: 1}, {port: 2}]", "ports: [{name: A}]", "ports: [{protocol: Other}]"),
			frozen: []string{"addressType: IPv6"}, changes: []string{"metadata: {labels: {a: b}}", "metadata: {annotations: {a: b}}"},
		},
	} {
		k.add()
	}
	add("kinds: Service becomes an ExternalName and keeps its internalTrafficPolicy", func(c *pair) {
		c.do(201, "POST", services, "{metadata: {name: a}, spec: {ports: [{port: 80}]}}")
		c.do(200, "MERGE", services+"/a", "{spec: {type: ExternalName, externalName: example.com}}")
	}).differs = "Both drop the field from the object. The real server's watch event still has it."
	add("kinds: Service cannot take what another has", func(c *pair) {
		const chosen = "spec: {type: NodePort, clusterIP: 10.96.0.77, ports: [{port: 80, nodePort: 30077}]}"
		c.do(201, "POST", services, "{metadata: {name: a}, "+chosen+"}")
		c.do(422, "POST", services, "{metadata: {name: b}, spec: {clusterIP: 10.96.0.77, ports: [{port: 80}]}}")
		c.do(422, "POST", services, "{metadata: {name: b}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30077}]}}")
		c.do(200, "DELETE", services+"/a", "")
		c.do(201, "POST", services, "{metadata: {name: b}, "+chosen+"}")
	})
}
