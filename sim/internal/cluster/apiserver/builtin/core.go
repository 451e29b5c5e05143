package builtin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func defaultNamespace(ns *corev1.Namespace) {
	fill(&ns.Status.Phase, corev1.NamespaceActive)
	if ns.Name != "" {
		metav1.SetMetaDataLabel(&ns.ObjectMeta, corev1.LabelMetadataName, ns.Name)
	}
}

// prepareNamespace leaves changes of spec.finalizers to the finalize subresource.
func prepareNamespace(ns, old *corev1.Namespace, _ Cluster) error {
	defaultNamespace(ns) // a generated name is only now known
	if old != nil {
		ns.Spec.Finalizers = old.Spec.Finalizers
	} else if !slices.Contains(ns.Spec.Finalizers, corev1.FinalizerKubernetes) {
		ns.Spec.Finalizers = append(ns.Spec.Finalizers, corev1.FinalizerKubernetes)
	}
	return nil
}

func validateNamespaceStatus(f *fieldErrors, ns, _ *corev1.Namespace) {
	p, phase := statusPath.Child("Phase"), ns.Status.Phase
	f.invalidIf(ns.DeletionTimestamp == nil && phase != corev1.NamespaceActive, p, phase, "may only be 'Active' if `deletionTimestamp` is empty")
	f.invalidIf(ns.DeletionTimestamp != nil && phase != corev1.NamespaceTerminating, p, phase, "may only be 'Terminating' if `deletionTimestamp` is not empty")
}

// prepareServiceAccount keeps only the names of its secrets.
func prepareServiceAccount(account, _ *corev1.ServiceAccount, _ Cluster) error {
	for i, secret := range account.Secrets {
		account.Secrets[i] = corev1.ObjectReference{Name: secret.Name}
	}
	return nil
}

func defaultLimitRange(r *corev1.LimitRange) {
	for i := range r.Spec.Limits {
		item := &r.Spec.Limits[i]
		if roundResources(item.Max, item.Min, item.Default, item.DefaultRequest, item.MaxLimitRequestRatio); item.Type == corev1.LimitTypeContainer {
			item.Default = fillResources(item.Default, item.Max)
			item.DefaultRequest = fillResources(fillResources(item.DefaultRequest, item.Default), item.Min)
		}
	}
}

// prepareLimitRange names one that has no name, which no other kind may be without.
func prepareLimitRange(r, _ *corev1.LimitRange, _ Cluster) error {
	fill(&r.Name, uuid.NewSHA1(uuid.Nil, []byte(r.UID)).String())
	return nil
}

func validateNamespace(f *fieldErrors, ns, _ *corev1.Namespace) {
	for _, name := range ns.Spec.Finalizers {
		f.given(specPath.Child("finalizers"), new(string(name)), content.IsLabelKey)
		f.invalidIf(name != corev1.FinalizerKubernetes && !strings.Contains(string(name), "/"), specPath.Child("finalizers"), name,
			"name is neither a standard finalizer name nor is it fully qualified")
	}
}

func defaultNode(node *corev1.Node) {
	roundResources(node.Status.Capacity, node.Status.Allocatable)
	if node.Status.Allocatable == nil {
		node.Status.Allocatable = node.Status.Capacity.DeepCopy()
	}
	if spec := &node.Spec; spec.PodCIDR == "" && len(spec.PodCIDRs) > 0 {
		spec.PodCIDR = spec.PodCIDRs[0]
	} else if spec.PodCIDR != "" && (len(spec.PodCIDRs) == 0 || spec.PodCIDRs[0] != spec.PodCIDR) {
		spec.PodCIDRs = []string{spec.PodCIDR}
	}
}

// prepareNode keeps pods off a new node until it is seen to be ready.
func prepareNode(node, old *corev1.Node, _ Cluster) error {
	notReady := corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
	if old == nil && !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&notReady) }) {
		node.Spec.Taints = append(node.Spec.Taints, notReady)
	}
	return nil
}

func validateNode(f *fieldErrors, node, old *corev1.Node) {
	for i, taint := range node.Spec.Taints {
		at := field.NewPath("metadata", "taints").Index(i)
		f.invalid(at.Child("key"), taint.Key, content.IsLabelKey(taint.Key)...)
		if wrong := content.IsLabelValue(taint.Value); len(wrong) > 0 {
			f.invalid(at.Child("value"), taint.Value, strings.Join(wrong, ";"))
		}
		if f.require(taint.Effect != "", at.Child("effect")) {
			oneOf(f, at.Child("effect"), taint.Effect, taintEffects...)
		}
		if slices.ContainsFunc(node.Spec.Taints[:i], func(t corev1.Taint) bool { return t.MatchTaint(&taint) }) {
			twice := field.Duplicate(at, taint)
			twice.Detail = "taints must be unique by key and effect pair"
			f.add(twice)
		}
	}
	cidrs := node.Spec.PodCIDRs
	for i, cidr := range cidrs {
		f.add(utilvalidation.IsValidCIDRForLegacyField(specPath.Child("podCIDRs").Index(i), cidr, false, nil)...)
	}
	f.invalidIf(len(cidrs) > 2 || len(cidrs) == 2 && sameFamily(cidrs[0], cidrs[1]), specPath.Child("podCIDRs"), cidrs, "may specify no more than one CIDR for each IP family")
	if old == nil {
		validateNodeResources(f, &node.Status)
	} else {
		f.forbidIf(node.Spec.DoNotUseExternalID != old.Spec.DoNotUseExternalID, specPath.Child("externalID"), "may not be updated")
		f.forbidIf(old.Spec.PodCIDR != "" && !slices.Equal(node.Spec.PodCIDRs, old.Spec.PodCIDRs), specPath.Child("podCIDRs"), `node updates may not change podCIDR except from "" to valid`)
		f.forbidIf(old.Spec.ProviderID != "" && node.Spec.ProviderID != old.Spec.ProviderID, specPath.Child("providerID"), `node updates may not change providerID except from "" to valid`)
	}
}

func defaultPriorityClass(class *schedulingv1.PriorityClass) {
	fillPtr(&class.PreemptionPolicy, corev1.PreemptLowerPriority)
}

// priorityClassChanged is never true: a class has a generation, which stays 1.
func priorityClassChanged(_, _ *schedulingv1.PriorityClass) bool { return false }

func validatePriorityClass(f *fieldErrors, class, old *schedulingv1.PriorityClass) {
	value := field.NewPath("value")
	oneOfIfGiven(f, field.NewPath("preemptionPolicy"), class.PreemptionPolicy, corev1.PreemptLowerPriority, corev1.PreemptNever)
	_, system := systemPriorities[class.Name]
	f.forbidIf(!system && strings.HasPrefix(class.Name, "system-"), field.NewPath("metadata", "name"), "priority class names with 'system-' prefix are reserved for system use only")
	f.forbidIf(class.Value > 1_000_000_000 && systemPriorities[class.Name] != class.Value, value, "maximum allowed value of a user defined priority is 1000000000")
	if old != nil {
		f.forbidIf(class.Value != old.Value, value, "may not be changed in an update.")
		f.immutable(field.NewPath("preemptionPolicy"), class.PreemptionPolicy, old.PreemptionPolicy)
	}
}

func validateRuntimeClass(f *fieldErrors, class, old *nodev1.RuntimeClass) {
	f.given(field.NewPath("handler"), &class.Handler, utilvalidation.IsDNS1123Label)
	if class.Overhead != nil {
		validateResources(f, field.NewPath("overhead"), corev1.ResourceRequirements{Limits: class.Overhead.PodFixed})
	}
	if s := class.Scheduling; s != nil {
		f.labels(field.NewPath("scheduling", "nodeSelector"), s.NodeSelector)
		for i, t := range s.Tolerations {
			validateToleration(f, field.NewPath("scheduling", "tolerations").Index(i), t)
			if slices.ContainsFunc(s.Tolerations[:i], func(o corev1.Toleration) bool { return o.MatchToleration(&t) }) {
				f.add(field.Duplicate(field.NewPath("scheduling", "tolerations").Index(i), t))
			}
		}
	}
	if old != nil {
		f.immutable(field.NewPath("handler"), class.Handler, old.Handler)
	}
}

func validateLease(f *fieldErrors, lease, _ *coordinationv1.Lease) {
	seconds := lease.Spec.LeaseDurationSeconds
	f.invalidIf(seconds != nil && *seconds <= 0, specPath.Child("leaseDurationSeconds"), seconds, "must be greater than 0")
	nonNegative(f, specPath.Child("leaseTransitions"), lease.Spec.LeaseTransitions)
}

var dataPath = field.NewPath("data")

func defaultSecret(s *corev1.Secret) {
	fill(&s.Type, corev1.SecretTypeOpaque)
	for key, text := range s.StringData {
		if s.Data == nil {
			s.Data = map[string][]byte{}
		}
		s.Data[key] = []byte(text)
	}
	s.StringData = nil
}

func validateSecret(f *fieldErrors, s, old *corev1.Secret) {
	if old != nil {
		f.immutable(field.NewPath("type"), s.Type, old.Type)
		if validateStillImmutable(f, s.Immutable, old.Immutable) {
			f.forbidIf(!same(s.Data, old.Data), dataPath, sealedMessage)
		}
	}
	if checkData(f, dataPath, s.Data) > corev1.MaxSecretSize {
		f.add(field.TooLong(dataPath, "", corev1.MaxSecretSize))
	}
	has := func(key string) bool { _, ok := s.Data[key]; return ok }
	switch s.Type {
	case corev1.SecretTypeServiceAccountToken:
		f.require(s.Annotations[corev1.ServiceAccountNameKey] != "", field.NewPath("metadata", "annotations").Key(corev1.ServiceAccountNameKey))
	case corev1.SecretTypeDockercfg:
		validateDockerConfig(f, s, corev1.DockerConfigKey)
	case corev1.SecretTypeDockerConfigJson:
		validateDockerConfig(f, s, corev1.DockerConfigJsonKey)
	case corev1.SecretTypeBasicAuth:
		either := has(corev1.BasicAuthUsernameKey) || has(corev1.BasicAuthPasswordKey)
		f.require(either, dataPath.Key(corev1.BasicAuthUsernameKey))
		f.require(either, dataPath.Key(corev1.BasicAuthPasswordKey))
	case corev1.SecretTypeSSHAuth:
		f.require(len(s.Data[corev1.SSHAuthPrivateKey]) > 0, dataPath.Key(corev1.SSHAuthPrivateKey))
	case corev1.SecretTypeTLS:
		f.require(has(corev1.TLSCertKey), dataPath.Key(corev1.TLSCertKey))
		f.require(has(corev1.TLSPrivateKeyKey), dataPath.Key(corev1.TLSPrivateKeyKey))
	}
}

func validateDockerConfig(f *fieldErrors, s *corev1.Secret, key string) {
	if data, has := s.Data[key]; f.require(has, dataPath.Key(key)) {
		if err := json.Unmarshal(data, &map[string]any{}); err != nil {
			f.invalid(dataPath.Key(key), "<secret contents redacted>", err.Error())
		}
	}
}

func validateConfigMap(f *fieldErrors, cm, old *corev1.ConfigMap) {
	binaryPath := field.NewPath("binaryData")
	if old != nil && validateStillImmutable(f, cm.Immutable, old.Immutable) {
		f.forbidIf(!same(cm.Data, old.Data), dataPath, sealedMessage)
		f.forbidIf(!same(cm.BinaryData, old.BinaryData), binaryPath, sealedMessage)
	}
	for _, key := range sortedKeys(cm.BinaryData) {
		_, twice := cm.Data[key]
		f.invalidIf(twice, dataPath.Key(key), key, "duplicate of key present in binaryData")
	}
	if checkData(f, dataPath, cm.Data)+checkData(f, binaryPath, cm.BinaryData) > corev1.MaxSecretSize {
		f.add(field.TooLong(field.NewPath(""), "", corev1.MaxSecretSize))
	}
}

const sealedMessage = "field is immutable when `immutable` is set"

// validateStillImmutable says whether an object was immutable, and checks that it still is.
func validateStillImmutable(f *fieldErrors, is, was *bool) bool {
	sealed := was != nil && *was
	f.forbidIf(sealed && (is == nil || !*is), field.NewPath("immutable"), sealedMessage)
	return sealed
}

// checkData checks the keys, and returns the size of the values.
func checkData[V string | []byte](f *fieldErrors, p *field.Path, data map[string]V) (size int) {
	for _, key := range sortedKeys(data) {
		f.invalid(p.Key(key), key, utilvalidation.IsConfigMapKey(key)...)
		size += len(data[key])
	}
	return size
}

// The longest texts that an event with an eventTime may have.
const (
	maxEventWord = 128
	maxEventNote = 1024
)

func validateCoreEvent(f *fieldErrors, e, _ *corev1.Event) {
	about := e.InvolvedObject.Namespace
	if e.EventTime.IsZero() {
		f.invalidIf(e.Namespace != cmp.Or(about, metav1.NamespaceDefault), field.NewPath("involvedObject", "namespace"), about, "does not match event.namespace")
		return
	}
	validateTimedEvent(f, "reportingComponent", &eventsv1.Event{
		ObjectMeta: e.ObjectMeta, Regarding: e.InvolvedObject, Action: e.Action, Reason: e.Reason, Note: e.Message,
		ReportingController: e.ReportingController, ReportingInstance: e.ReportingInstance,
	})
}

func validateEvent(f *fieldErrors, e, old *eventsv1.Event) {
	if series := e.Series; series != nil && (old == nil || !same(series, old.Series)) {
		f.invalidIf(series.Count < 2, field.NewPath("series.count"), "", "should be at least 2")
		f.require(!series.LastObservedTime.IsZero(), field.NewPath("series.lastObservedTime"))
	}
	if old == nil {
		if f.require(!e.EventTime.IsZero(), field.NewPath("eventTime")) {
			validateTimedEvent(f, "reportingController", e)
		}
		f.invalidIf(e.Type != corev1.EventTypeNormal && e.Type != corev1.EventTypeWarning, field.NewPath("type"), "", fmt.Sprintf("has invalid value: %v", e.Type))
		f.invalidIf(!e.DeprecatedFirstTimestamp.IsZero(), field.NewPath("firstTimestamp"), "", "needs to be unset")
		f.invalidIf(!e.DeprecatedLastTimestamp.IsZero(), field.NewPath("lastTimestamp"), "", "needs to be unset")
		f.invalidIf(e.DeprecatedCount != 0, field.NewPath("count"), "", "needs to be unset")
		f.invalidIf(e.DeprecatedSource != corev1.EventSource{}, field.NewPath("source"), "", "needs to be unset")
		return
	}
	f.immutable(field.NewPath("involvedObject"), e.Regarding, old.Regarding)
	f.immutable(field.NewPath("reason"), e.Reason, old.Reason)
	f.immutable(field.NewPath("message"), e.Note, old.Note)
	f.immutable(field.NewPath("type"), e.Type, old.Type)
	f.immutable(field.NewPath("action"), e.Action, old.Action)
	f.immutable(field.NewPath("related"), e.Related, old.Related)
	f.immutable(field.NewPath("source"), e.DeprecatedSource, old.DeprecatedSource)
	f.immutable(field.NewPath("count"), e.DeprecatedCount, old.DeprecatedCount)
	f.immutable(field.NewPath("firstTimestamp"), e.DeprecatedFirstTimestamp, old.DeprecatedFirstTimestamp)
	f.immutable(field.NewPath("lastTimestamp"), e.DeprecatedLastTimestamp, old.DeprecatedLastTimestamp)
	f.immutable(field.NewPath("eventTime"), e.EventTime.UnixMicro(), old.EventTime.UnixMicro())
	f.immutable(field.NewPath("reportingController"), e.ReportingController, old.ReportingController)
	f.immutable(field.NewPath("reportingInstance"), e.ReportingInstance, old.ReportingInstance)
}

// validateTimedEvent names the other fields as the core kind does, whichever API was used.
func validateTimedEvent(f *fieldErrors, controllerField string, e *eventsv1.Event) {
	f.invalidIf(e.Regarding.Namespace == "" && e.Namespace != metav1.NamespaceDefault && e.Namespace != metav1.NamespaceSystem,
		field.NewPath("involvedObject", "namespace"), "", "does not match event.namespace")
	f.require(e.ReportingController != "", field.NewPath(controllerField))
	f.invalid(field.NewPath(controllerField), e.ReportingController, content.IsLabelKey(e.ReportingController)...)
	for _, word := range [][2]string{{"reportingInstance", e.ReportingInstance}, {"action", e.Action}, {"reason", e.Reason}} {
		f.require(word[1] != "", field.NewPath(word[0]))
		f.invalidIf(len(word[1]) > maxEventWord, field.NewPath(word[0]), "", fmt.Sprintf("can have at most %d characters", maxEventWord))
	}
	f.invalidIf(len(e.Note) > maxEventNote, field.NewPath("message"), "", fmt.Sprintf("can have at most %d characters", maxEventNote))
}
