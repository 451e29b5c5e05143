package builtin

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
		if item := &r.Spec.Limits[i]; item.Type == corev1.LimitTypeContainer {
			item.Default = fillResources(item.Default, item.Max)
			item.DefaultRequest = fillResources(fillResources(item.DefaultRequest, item.Default), item.Min)
		}
	}
}

func validateNamespace(f *fieldErrors, ns, _ *corev1.Namespace) {
	for _, name := range ns.Spec.Finalizers {
		f.invalidIf(name != corev1.FinalizerKubernetes && !strings.Contains(string(name), "/"), specPath.Child("finalizers"), name,
			"name is neither a standard finalizer name nor is it fully qualified")
	}
}
