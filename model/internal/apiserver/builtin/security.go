package builtin

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var sysctlName = regexp.MustCompile(`^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$`)

func (p *problems) podSecurity(path *field.Path, spec *corev1.PodSpec) {
	p.forbidden(path.Child("shareProcessNamespace"), spec.HostPID && ptr.Deref(spec.ShareProcessNamespace, false), "may not be set together with hostPID")
	context := spec.SecurityContext
	if context == nil {
		return
	}
	p.identity(path, context.RunAsUser, context.RunAsGroup)
	p.profiles(path, context.SeccompProfile, context.AppArmorProfile)
	if group := context.FSGroup; group != nil {
		invalid(p, path.Child("fsGroup"), *group, validation.IsValidGroupID(*group))
	}
	for i, group := range context.SupplementalGroups {
		invalid(p, path.Child("supplementalGroups").Index(i), group, validation.IsValidGroupID(group))
	}
	oneOfIfSet(p, path.Child("fsGroupChangePolicy"), context.FSGroupChangePolicy, corev1.FSGroupChangeAlways, corev1.FSGroupChangeOnRootMismatch)
	oneOfIfSet(p, path.Child("supplementalGroupsPolicy"), context.SupplementalGroupsPolicy, corev1.SupplementalGroupsPolicyMerge, corev1.SupplementalGroupsPolicyStrict)
	oneOfIfSet(p, path.Child("seLinuxChangePolicy"), context.SELinuxChangePolicy, corev1.SELinuxChangePolicyMountOption, corev1.SELinuxChangePolicyRecursive)
	names := sets.New[string]()
	for i, sysctl := range context.Sysctls {
		at := path.Child("sysctls").Index(i).Child("name")
		if p.unique(at, sysctl.Name, names); !sysctlName.MatchString(sysctl.Name) {
			p.add(field.Invalid(at, sysctl.Name, "must be the name of a kernel parameter, such as net.core.somaxconn"))
		}
		p.forbidden(at, spec.HostNetwork && strings.HasPrefix(sysctl.Name, "net."), "may not be set together with hostNetwork")
	}
}

func (p *problems) privileges(path *field.Path, context *corev1.SecurityContext, hostUsers *bool) {
	if context == nil {
		return
	}
	p.identity(path, context.RunAsUser, context.RunAsGroup)
	p.profiles(path, context.SeccompProfile, context.AppArmorProfile)
	oneOfIfSet(p, path.Child("procMount"), context.ProcMount, corev1.DefaultProcMount, corev1.UnmaskedProcMount)
	p.forbidden(path.Child("procMount"), ptr.Deref(context.ProcMount, "") == corev1.UnmaskedProcMount && ptr.Deref(hostUsers, true), "Unmasked needs hostUsers to be false")
	if ptr.Deref(context.AllowPrivilegeEscalation, true) {
		return
	}
	if ptr.Deref(context.Privileged, false) {
		p.add(field.Invalid(path, "", "cannot set `allowPrivilegeEscalation` to false and `privileged` to true"))
	}
	if context.Capabilities != nil && slices.Contains(context.Capabilities.Add, "CAP_SYS_ADMIN") {
		p.add(field.Invalid(path, "", "cannot set `allowPrivilegeEscalation` to false and add CAP_SYS_ADMIN"))
	}
}

func (p *problems) identity(path *field.Path, user, group *int64) {
	if user != nil {
		invalid(p, path.Child("runAsUser"), *user, validation.IsValidUserID(*user))
	}
	if group != nil {
		invalid(p, path.Child("runAsGroup"), *group, validation.IsValidGroupID(*group))
	}
}

func (p *problems) profiles(path *field.Path, seccomp *corev1.SeccompProfile, appArmor *corev1.AppArmorProfile) {
	check := func(at *field.Path, kind string, file *string) {
		if p.required(at.Child("type"), kind != "") {
			oneOf(p, at.Child("type"), kind, "Localhost", "RuntimeDefault", "Unconfined")
		}
		if kind == "Localhost" {
			p.required(at.Child("localhostProfile"), file != nil)
		} else {
			p.forbidden(at.Child("localhostProfile"), file != nil, "may be set only if the type is Localhost")
		}
	}
	if at := path.Child("seccompProfile"); seccomp != nil {
		check(at, string(seccomp.Type), seccomp.LocalhostProfile)
		p.descending(at.Child("localhostProfile"), ptr.Deref(seccomp.LocalhostProfile, ""))
	}
	if at := path.Child("appArmorProfile"); appArmor != nil {
		check(at, string(appArmor.Type), appArmor.LocalhostProfile)
		p.required(at.Child("localhostProfile"), ptr.Deref(appArmor.LocalhostProfile, "unset") != "")
	}
}
