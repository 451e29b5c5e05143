package builtin

import (
	"math"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	utilvalidation "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var sysctlName = regexp.MustCompile(`^[a-z0-9]([-_a-z0-9]*[a-z0-9])?([./][a-z0-9]([-_a-z0-9]*[a-z0-9])?)*$`)

// validatePodSecurity checks whom a pod runs as, and what it shares with its node.
func validatePodSecurity(f *fieldErrors, p *field.Path, spec *corev1.PodSpec) {
	s, at := spec.SecurityContext, p.Child("securityContext")
	validateIdentities(f, at, s.RunAsUser, s.RunAsGroup)
	validateIdentity(f, at.Child("fsGroup"), s.FSGroup)
	for i := range s.SupplementalGroups {
		validateIdentity(f, at.Child("supplementalGroups").Index(i), &s.SupplementalGroups[i])
	}
	validateProfiles(f, at, s.SeccompProfile, s.AppArmorProfile)
	oneOfIfGiven(f, at.Child("fsGroupChangePolicy"), s.FSGroupChangePolicy, corev1.FSGroupChangeAlways, corev1.FSGroupChangeOnRootMismatch)
	oneOfIfGiven(f, at.Child("supplementalGroupsPolicy"), s.SupplementalGroupsPolicy, corev1.SupplementalGroupsPolicyMerge, corev1.SupplementalGroupsPolicyStrict)
	oneOfIfGiven(f, at.Child("seLinuxChangePolicy"), s.SELinuxChangePolicy, corev1.SELinuxChangePolicyRecursive)
	validateSysctls(f, at.Child("sysctls"), spec)
	f.invalidIf(spec.HostPID && ptr.Deref(spec.ShareProcessNamespace, false), at.Child("shareProcessNamespace"), true, "ShareProcessNamespace and HostPID cannot both be enabled")
	if !ptr.Deref(spec.HostUsers, true) {
		f.forbidIf(spec.HostNetwork, p.Child("hostNetwork"), "when `hostUsers` is false")
		f.forbidIf(spec.HostPID, p.Child("HostPID"), "when `hostUsers` is false")
		f.forbidIf(spec.HostIPC, p.Child("HostIPC"), "when `hostUsers` is false")
	}
	if spec.OS == nil || !f.require(spec.OS.Name != "", p.Child("os", "name"), "cannot be empty") {
		return
	}
	oneOf(f, p.Child("os"), spec.OS.Name, corev1.Linux, corev1.Windows)
	validateForOS(f, at, spec.OS, *s)
	f.forbidIf(spec.OS.Name == corev1.Windows && (spec.HostUsers != nil || spec.HostPID || spec.HostIPC || spec.ShareProcessNamespace != nil || spec.Resources != nil),
		p, "hostUsers, hostPID, hostIPC, shareProcessNamespace and resources cannot be set for a windows pod")
}

// validateForOS checks the security context of a pod or of a container against the system that the pod names, if any.
func validateForOS(f *fieldErrors, p *field.Path, system *corev1.PodOS, context any) {
	if system == nil {
		return
	}
	for _, member := range setMembers(context) {
		f.forbidIf(system.Name == corev1.Linux && member == "windowsOptions", p.Child(member), "windows options cannot be set for a linux pod")
		f.forbidIf(system.Name == corev1.Windows && member != "windowsOptions" && member != "runAsNonRoot", p.Child(member), "cannot be set for a windows pod")
	}
}

func validateSysctls(f *fieldErrors, p *field.Path, spec *corev1.PodSpec) {
	for i, s := range spec.SecurityContext.Sysctls {
		at, name := p.Index(i).Child("name"), strings.ReplaceAll(s.Name, "/", ".")
		if f.require(s.Name != "", at) {
			f.invalidIf(len(s.Name) > 253 || !sysctlName.MatchString(s.Name), at, s.Name, "must have at most 253 characters and match regex "+sysctlName.String())
		}
		if slices.ContainsFunc(spec.SecurityContext.Sysctls[:i], func(o corev1.Sysctl) bool { return o.Name == s.Name }) {
			f.add(field.Duplicate(at, s.Name))
		}
		shared := slices.ContainsFunc([]string{"kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue."}, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		f.invalidIf(spec.HostNetwork && strings.HasPrefix(name, "net."), at, s.Name, "may not be specified when 'hostNetwork' is true")
		f.invalidIf(spec.HostIPC && shared, at, s.Name, "may not be specified when 'hostIPC' is true")
	}
}

func validateContainerSecurity(f *fieldErrors, p *field.Path, c *corev1.Container, pod *corev1.PodSpec) {
	ownUsers := !ptr.Deref(pod.HostUsers, true)
	f.forbidIf(ownUsers && len(c.VolumeDevices) > 0, p.Child("volumeDevices"), "when `hostUsers` is false")
	s := c.SecurityContext
	if s == nil {
		return
	}
	p = p.Child("securityContext")
	validateIdentities(f, p, s.RunAsUser, s.RunAsGroup)
	validateProfiles(f, p, s.SeccompProfile, s.AppArmorProfile)
	validateForOS(f, p, pod.OS, *s)
	oneOfIfGiven(f, p.Child("procMount"), s.ProcMount, corev1.DefaultProcMount, corev1.UnmaskedProcMount)
	f.invalidIf(!ownUsers && ptr.Deref(s.ProcMount, "") == corev1.UnmaskedProcMount, p.Child("procMount"), s.ProcMount, "`hostUsers` must be false to use `Unmasked`")
	if !ptr.Deref(s.AllowPrivilegeEscalation, true) {
		f.invalidIf(ptr.Deref(s.Privileged, false), p, s, "cannot set `allowPrivilegeEscalation` to false and `privileged` to true")
		f.invalidIf(s.Capabilities != nil && slices.Contains(s.Capabilities.Add, "CAP_SYS_ADMIN"), p, s, "cannot set `allowPrivilegeEscalation` to false and `capabilities.Add` CAP_SYS_ADMIN")
	}
}

func validateProfiles(f *fieldErrors, p *field.Path, seccomp *corev1.SeccompProfile, appArmor *corev1.AppArmorProfile) {
	check := func(at *field.Path, of, which string, local *string) bool {
		if f.require(which != "", at.Child("type"), "type is required when a profile is set") {
			oneOf(f, at.Child("type"), which, "Localhost", "RuntimeDefault", "Unconfined")
		}
		f.invalidIf(which != "Localhost" && local != nil, at.Child("localhostProfile"), local, "can only be set when "+of+" type is Localhost")
		return which == "Localhost" && f.require(local != nil, at.Child("localhostProfile"), "must be set when "+of+" type is Localhost")
	}
	if at := p.Child("seccompProfile"); seccomp != nil && check(at, "seccomp", string(seccomp.Type), seccomp.LocalhostProfile) {
		f.descending(at.Child("localhostProfile"), *seccomp.LocalhostProfile)
	}
	if at := p.Child("appArmorProfile"); appArmor != nil && check(at, "AppArmor", string(appArmor.Type), appArmor.LocalhostProfile) {
		name := *appArmor.LocalhostProfile
		f.require(name != "", at.Child("localhostProfile"), "must be set when AppArmor type is Localhost")
		f.invalidIf(strings.TrimSpace(name) != name, at.Child("localhostProfile"), name, "must not be padded with whitespace")
	}
}

func validateIdentities(f *fieldErrors, p *field.Path, user, group *int64) {
	validateIdentity(f, p.Child("runAsUser"), user)
	validateIdentity(f, p.Child("runAsGroup"), group)
}

func validateIdentity(f *fieldErrors, p *field.Path, id *int64) {
	f.invalidIf(id != nil && (*id < 0 || *id > math.MaxInt32), p, id, utilvalidation.InclusiveRangeError(0, math.MaxInt32))
}
