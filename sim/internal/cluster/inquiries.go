package cluster

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
)

// HasWebhooks reports whether any admission webhook is configured.
func (c *Cluster) HasWebhooks() bool {
	return len(c.List(admissionv1.Resource("mutatingwebhookconfigurations"), ""))+
		len(c.List(admissionv1.Resource("validatingwebhookconfigurations"), "")) > 0
}

// GroupOf returns the API group of the kind of that name. Of several, it is the first by name.
func (c *Cluster) GroupOf(kind string) string {
	if group, known := c.groups[kind]; known {
		return group
	}
	for _, k := range c.Kinds() {
		if k.Kind == kind {
			c.groups[kind] = k.Group
			break
		}
	}
	return c.groups[kind]
}
