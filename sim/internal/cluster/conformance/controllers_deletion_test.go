//go:build envtest

package conformance

import (
	"fmt"
	"strings"
)

const holding = "finalizers: [example.com/hold]"

// child makes a ConfigMap with owners, and returns a reference to it that blocks its deletion.
func (s *stage) child(name, metadata string, owners ...string) string {
	s.t.Helper()
	if metadata != "" {
		metadata = ", " + metadata
	}
	made := s.do(201, "POST", configMaps, fmt.Sprintf("{metadata: {name: %s, ownerReferences: [%s]%s}}", name, strings.Join(owners, ", "), metadata))
	return fmt.Sprintf("{%s, name: %s, uid: %s, blockOwnerDeletion: true}", configMapKind, name, made.uid())
}

func (s *stage) deleteConfigMap(name, policy string) {
	s.t.Helper()
	s.do(200, "DELETE", configMaps+"/"+name, "{propagationPolicy: "+policy+"}")
}

// seen waits until the real collector knows of all ConfigMaps made so far: it
// must have, once it has collected a later one.
func (s *stage) seen() {
	s.t.Helper()
	s.child("marker", "", "{"+configMapKind+", name: absent, uid: absent}")
	s.settles(404, configMaps+"/marker")
}

func init() {
	for _, policy := range []string{"Background", "Foreground", "Orphan"} {
		addControlled("an owner with dependents is deleted with the policy "+policy, func(s *stage) {
			parent := s.child("parent", "")
			s.child("grandchild", holding, s.child("child", "", parent))
			s.child("aside", holding, strings.Replace(parent, "true", "false", 1))
			s.child("shared", "", parent, s.child("other", ""))
			s.seen()
			s.deleteConfigMap("parent", policy)
			s.settles(200, configMaps)
			s.do(200, "MERGE", configMaps+"/grandchild", "{metadata: {finalizers: null}}")
			s.settles(404, configMaps+"/parent")
			s.settles(200, configMaps)
		})
	}
	addControlled("objects that own each other are deleted in the foreground", func(s *stage) {
		second := s.child("second", "", s.child("first", ""))
		s.do(200, "MERGE", configMaps+"/first", "{metadata: {ownerReferences: ["+second+"]}}")
		s.seen()
		s.deleteConfigMap("first", "Foreground")
		s.settles(404, configMaps+"/first")
		s.settles(404, configMaps+"/second")
	})
	addControlled("an owner counts only with its UID, in the dependent's namespace, and of a served kind", func(s *stage) {
		s.child("owner", "")
		far := s.do(201, "POST", "/api/v1/namespaces/default/configmaps", "{metadata: {name: $ns}}")
		s.child("unknown", "", "{apiVersion: absent.example.com/v1, kind: Thing, name: a, uid: a}")
		s.child("stale", "", "{"+configMapKind+", name: owner, uid: earlier}")
		s.child("across", "", "{"+configMapKind+", name: $ns, uid: "+far.uid()+"}")
		s.settles(404, configMaps+"/stale")
		s.settles(404, configMaps+"/across")
		s.settles(200, configMaps+"/unknown")
	})
	addControlled("a custom owner's dependents go with it", func(s *stage) {
		owner := s.do(201, "POST", notes, "{"+noteKind+", metadata: {name: a}}")
		s.child("child", "", "{"+noteKind+", name: a, uid: "+owner.uid()+"}")
		s.do(200, "DELETE", notes+"/a", "")
		s.settles(404, configMaps+"/child")
	})
	addControlled("a namespace is emptied, and waits for finalizers", func(s *stage) {
		s.child("plain", "")
		s.child("held", holding)
		s.do(200, "DELETE", namespace, "")
		s.settles(200, namespace)
		s.settles(200, configMaps)
		s.do(403, "POST", configMaps, "{metadata: {name: late}}")
		s.do(200, "MERGE", configMaps+"/held", "{metadata: {finalizers: null}}")
		s.settles(404, namespace)
	})
	addControlled("a namespace's pods go before all else", func(s *stage) {
		s.child("plain", "")
		s.written = append(s.written, pods) // the namespace has its account already
		s.do(201, "POST", pods, "{metadata: {name: held, "+holding+"}, spec: {"+oneContainer+"}}")
		s.do(200, "DELETE", namespace, "")
		s.settles(200, namespace)
		s.settles(200, configMaps+"/plain")
	})
}
