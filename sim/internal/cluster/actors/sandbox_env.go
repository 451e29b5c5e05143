package actors

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/ctrlsim/ctrlsim/sim/internal/catalog"
	"github.com/ctrlsim/ctrlsim/sim/internal/cluster/apiserver"
)

// environment is a container's variables.
type environment map[string]string

var variableReference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces each $(NAME) that is defined, and $$ by $.
func (e environment) expand(text string) string {
	return variableReference.ReplaceAllStringFunc(text, func(reference string) string {
		if reference == "$$" {
			return "$"
		} else if value, defined := e[reference[2:len(reference)-1]]; defined {
			return value
		}
		return reference
	})
}

func (e environment) expandAll(texts []string) (expanded []string) {
	for _, text := range texts {
		expanded = append(expanded, e.expand(text))
	}
	return expanded
}

func (e environment) list() (entries []string) {
	for _, key := range slices.Sorted(maps.Keys(e)) {
		entries = append(entries, key+"="+e[key])
	}
	return entries
}

// link adds the variables that tell of a Service.
func (e environment) link(service *corev1.Service) {
	spec := &service.Spec
	if net.ParseIP(spec.ClusterIP) == nil || len(spec.Ports) == 0 {
		return
	}
	upper := func(text string) string { return strings.ToUpper(strings.ReplaceAll(text, "-", "_")) }
	prefix := upper(service.Name)
	e[prefix+"_SERVICE_HOST"] = spec.ClusterIP
	for i, p := range spec.Ports {
		port, protocol := strconv.Itoa(int(p.Port)), strings.ToLower(string(p.Protocol))
		url, each := protocol+"://"+net.JoinHostPort(spec.ClusterIP, port), prefix+"_PORT_"+port+"_"+string(p.Protocol)
		if i == 0 {
			e[prefix+"_SERVICE_PORT"], e[prefix+"_PORT"] = port, url
		}
		if p.Name != "" {
			e[prefix+"_SERVICE_PORT_"+upper(p.Name)] = port
		}
		e[each], e[each+"_PROTO"], e[each+"_PORT"], e[each+"_ADDR"] = url, protocol, port, spec.ClusterIP
	}
}

// environment lets env win over envFrom, and both over the Services' variables.
func (c *container) environment() (environment, error) {
	s, env := c.sandbox, environment{}
	env.link(apiService)
	if ptr.Deref(s.pod.Spec.EnableServiceLinks, true) {
		for _, service := range s.kubelet.cluster.List(serviceKind.GroupResource(), s.name.namespace) {
			env.link(apiserver.Typed[corev1.Service](service))
		}
	}
	for _, from := range c.spec.EnvFrom {
		var in podInput
		if ref := from.ConfigMapRef; ref != nil {
			in = podInput{kind: configMapKind, name: ref.Name, optional: ref.Optional}
		} else if ref := from.SecretRef; ref != nil {
			in = podInput{kind: secretKind, name: ref.Name, optional: ref.Optional}
		} else {
			continue
		}
		data, found := s.read(in.kind, in.name, false)
		if !found && !ptr.Deref(in.optional, false) {
			return nil, fmt.Errorf("%s %q not found", in.kind.Singular, in.name)
		}
		for key, value := range data {
			env[from.Prefix+key] = string(value)
		}
	}
	for _, variable := range c.spec.Env {
		if variable.Value != "" || variable.ValueFrom == nil {
			env[variable.Name] = env.expand(variable.Value)
		} else if value, set, err := c.valueFrom(variable.ValueFrom); err != nil {
			return nil, err
		} else if set {
			env[variable.Name] = value
		}
	}
	return env, nil
}

func (c *container) valueFrom(from *corev1.EnvVarSource) (value string, set bool, err error) {
	s := c.sandbox
	key := func(kind *catalog.Kind, object, key string, optional *bool) (string, bool, error) {
		data, found := s.read(kind, object, false)
		if value, has := data[key]; has || ptr.Deref(optional, false) {
			return string(value), has, nil
		} else if !found {
			return "", false, fmt.Errorf("%s %q not found", kind.Singular, object)
		}
		return "", false, fmt.Errorf("couldn't find key %s in %s %s/%s", key, kind.Kind, s.name.namespace, object)
	}
	switch {
	case from.ConfigMapKeyRef != nil:
		return key(configMapKind, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional)
	case from.SecretKeyRef != nil:
		return key(secretKind, from.SecretKeyRef.Name, from.SecretKeyRef.Key, from.SecretKeyRef.Optional)
	case from.FieldRef != nil:
		value, err = s.field(from.FieldRef.FieldPath)
	case from.ResourceFieldRef != nil:
		value, err = s.resourceField(from.ResourceFieldRef, c.spec.Name)
	default:
		err = notModelled("a variable from a " + memberOf(from))
	}
	return value, true, err
}

// field is the downward API's value for a path.
func (s *sandbox) field(path string) (string, error) {
	pod := s.pod
	for prefix, values := range map[string]map[string]string{"metadata.labels": pod.Labels, "metadata.annotations": pod.Annotations} {
		if key, is := strings.CutPrefix(path, prefix+"['"); is {
			return values[strings.TrimSuffix(key, "']")], nil
		} else if path == prefix {
			var lines []string
			for _, key := range slices.Sorted(maps.Keys(values)) {
				lines = append(lines, key+"="+strconv.Quote(values[key]))
			}
			return strings.Join(lines, "\n"), nil
		}
	}
	switch path {
	case "metadata.name":
		return pod.Name, nil
	case "metadata.namespace":
		return pod.Namespace, nil
	case "metadata.uid":
		return string(pod.UID), nil
	case "spec.nodeName":
		return pod.Spec.NodeName, nil
	case "spec.serviceAccountName":
		return pod.Spec.ServiceAccountName, nil
	case "status.hostIP", "status.hostIPs":
		return s.hostIP(), nil
	case "status.podIP", "status.podIPs":
		return podAddress(s.address).String(), nil
	}
	return "", notModelled("the fieldPath " + strconv.Quote(path))
}

// resourceField is a request or a limit, in units of the divisor and rounded up. A limit that is not set is the node's.
func (s *sandbox) resourceField(ref *corev1.ResourceFieldSelector, own string) (string, error) {
	i := slices.IndexFunc(s.containers, func(c *container) bool { return c.spec.Name == cmp.Or(ref.ContainerName, own) })
	side, which, _ := strings.Cut(ref.Resource, ".")
	if i < 0 || side != "requests" && side != "limits" {
		return "", notModelled(fmt.Sprintf("the resource %q of the container %q", ref.Resource, ref.ContainerName))
	}
	resources, key := s.containers[i].spec.Resources, corev1.ResourceName(which)
	lists := []corev1.ResourceList{resources.Requests}
	if side == "limits" {
		node := cmp.Or(s.kubelet.nodeOf(s.pod), &corev1.Node{})
		lists = []corev1.ResourceList{resources.Limits, ptr.Deref(s.pod.Spec.Resources, corev1.ResourceRequirements{}).Limits, node.Status.Allocatable, machineSize}
	}
	var amount resource.Quantity
	for _, list := range lists {
		if amount = list[key]; !amount.IsZero() {
			break
		}
	}
	divisor := ref.Divisor
	if divisor.Sign() <= 0 {
		divisor = resource.MustParse("1")
	}
	have, unit := amount.Value(), divisor.Value()
	if key == corev1.ResourceCPU {
		have, unit = amount.MilliValue(), divisor.MilliValue()
	}
	return strconv.FormatInt((have+unit-1)/unit, 10), nil
}
