package memory

import (
	"math"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

const maxSysctlName, maxProfileName = 253, 4095

var (
	sysctlName = regexp.MustCompile(`^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$`)
	ipcSysctl  = regexp.MustCompile(`^(kernel\.(sem|shm|shmall|shmmax|shmmni|shm_rmid_forced|msg|msgmax|msgmnb|msgmni)$|fs\.mqueue\.)`)
	// windowsUser is a name with an optional NetBIOS or DNS domain.
	windowsUser = regexp.MustCompile(`^(([^\\/:*?"<>|.][^\\/:*?"<>|]{0,14}|[a-zA-Z0-9][a-zA-Z0-9.-]{0,254})\\)?[^"/\\:;|=,+*?<>@\[\][:cntrl:]]{1,104}$`)
)

func (p *problems) podSecurity(path *field.Path, spec *corev1.PodSpec) {
	if c := spec.SecurityContext; c.Size() > 0 {
		p.podSecurityContext(path.Child("securityContext"), spec)
	}
	p.forbid(path, "shareProcessNamespace", spec.HostPID && isTrue(spec.ShareProcessNamespace),
		"ShareProcessNamespace and HostPID cannot both be enabled")
	if !ptr.Deref(spec.HostUsers, true) {
		const why = "when `hostUsers` is false"
		p.forbid(path, "hostNetwork", spec.HostNetwork, why)
		p.forbid(path, "hostPID", spec.HostPID, why)
		p.forbid(path, "hostIPC", spec.HostIPC, why)
		for c := range containersOf(spec) {
			p.forbid(path.Child("containers").Key(c.Name), "volumeDevices", len(c.VolumeDevices) > 0, why)
		}
	}
	p.hostProcesses(path, spec)
	if spec.OS != nil {
		oneOf(p, path.Child("os"), spec.OS.Name, corev1.Linux, corev1.Windows)
		p.fieldsOfOtherSystem(path, spec)
	}
}

func (p *problems) podSecurityContext(path *field.Path, spec *corev1.PodSpec) {
	c := spec.SecurityContext
	p.sharedSecurity(path, &corev1.SecurityContext{
		RunAsUser: c.RunAsUser, RunAsGroup: c.RunAsGroup, WindowsOptions: c.WindowsOptions,
		SeccompProfile: c.SeccompProfile, AppArmorProfile: c.AppArmorProfile,
	})
	inRange(p, path, "fsGroup", c.FSGroup, 0, math.MaxInt32)
	for _, group := range c.SupplementalGroups {
		inRange(p, path, "supplementalGroups", &group, 0, math.MaxInt32)
	}
	oneOfIfSet(p, path, "fsGroupChangePolicy", c.FSGroupChangePolicy, corev1.FSGroupChangeAlways, corev1.FSGroupChangeOnRootMismatch)
	oneOfIfSet(p, path, "supplementalGroupsPolicy", c.SupplementalGroupsPolicy,
		corev1.SupplementalGroupsPolicyMerge, corev1.SupplementalGroupsPolicyStrict)
	oneOfIfSet(p, path, "seLinuxChangePolicy", c.SELinuxChangePolicy, corev1.SELinuxChangePolicyRecursive)
	for i, sysctl := range c.Sysctls {
		at, dotted := path.Child("sysctls").Index(i).Child("name"), strings.ReplaceAll(sysctl.Name, "/", ".")
		switch {
		case len(sysctl.Name) > maxSysctlName || !sysctlName.MatchString(sysctl.Name):
			p.add(field.Invalid(at, sysctl.Name, "must have at most 253 characters and match regex "+sysctlName.String()))
		case repeats(c.Sysctls, i, func(s corev1.Sysctl) string { return s.Name }):
			p.add(field.Duplicate(at, sysctl.Name))
		case spec.HostNetwork && strings.HasPrefix(dotted, "net."):
			p.add(field.Invalid(at, sysctl.Name, "may not be specified when 'hostNetwork' is true"))
		case spec.HostIPC && ipcSysctl.MatchString(dotted):
			p.add(field.Invalid(at, sysctl.Name, "may not be specified when 'hostIPC' is true"))
		}
	}
}

func (p *problems) containerSecurity(path *field.Path, c *corev1.SecurityContext, spec *corev1.PodSpec) {
	p.sharedSecurity(path, c)
	oneOfIfSet(p, path, "procMount", c.ProcMount, corev1.DefaultProcMount, corev1.UnmaskedProcMount)
	p.forbid(path, "procMount", ptr.Deref(c.ProcMount, "") == corev1.UnmaskedProcMount && ptr.Deref(spec.HostUsers, true),
		"`hostUsers` must be false to use `Unmasked`")
	if !ptr.Deref(c.AllowPrivilegeEscalation, true) {
		p.forbid(path, "privileged", isTrue(c.Privileged), "cannot set `allowPrivilegeEscalation` to false and `privileged` to true")
		p.forbid(path, "capabilities", c.Capabilities != nil && slices.Contains(c.Capabilities.Add, "CAP_SYS_ADMIN"),
			"cannot set `allowPrivilegeEscalation` to false and `capabilities.Add` CAP_SYS_ADMIN")
	}
}

// sharedSecurity checks the settings that a pod and a container both have.
func (p *problems) sharedSecurity(path *field.Path, c *corev1.SecurityContext) {
	inRange(p, path, "runAsUser", c.RunAsUser, 0, math.MaxInt32)
	inRange(p, path, "runAsGroup", c.RunAsGroup, 0, math.MaxInt32)
	if profile := c.SeccompProfile; profile != nil {
		p.profile(path.Child("seccompProfile"), string(profile.Type), profile.LocalhostProfile, isDescendingPath)
	}
	if profile := c.AppArmorProfile; profile != nil {
		p.profile(path.Child("appArmorProfile"), string(profile.Type), profile.LocalhostProfile, isAppArmorName)
	}
	options := c.WindowsOptions
	if options == nil {
		return
	}
	path = path.Child("windowsOptions")
	if name := options.GMSACredentialSpecName; name != nil {
		p.formatOf(path, "gmsaCredentialSpecName", *name, isDNSSubdomain)
	}
	if spec := options.GMSACredentialSpec; spec != nil {
		p.need(path, "gmsaCredentialSpec", *spec)
	}
	if user := options.RunAsUserName; user != nil && (!windowsUser.MatchString(*user) || strings.Trim(*user, ". ") == "") {
		p.add(field.Invalid(path.Child("runAsUserName"), *user, `must be USER or DOMAIN\USER`))
	}
}

func (p *problems) profile(path *field.Path, sort string, local *string, format func(string) []string) {
	oneOfIfSet(p, path, "type", &sort, "Localhost", "RuntimeDefault", "Unconfined")
	switch {
	case sort != "Localhost":
		p.forbid(path, "localhostProfile", local != nil, "can only be set when the type is Localhost")
	case local == nil:
		p.add(field.Required(path.Child("localhostProfile"), "must be set when the type is Localhost"))
	default:
		for _, message := range format(*local) {
			p.add(field.Invalid(path.Child("localhostProfile"), *local, message))
		}
	}
}

func isAppArmorName(name string) []string {
	if name == "" || name != strings.TrimSpace(name) || len(name) > maxProfileName {
		return []string{"must have 1 to 4095 characters, and not be padded with whitespace"}
	}
	return nil
}

// hostProcesses checks that either all of a Windows pod's containers run as processes of the host, or none.
func (p *problems) hostProcesses(path *field.Path, spec *corev1.PodSpec) {
	setting := func(options *corev1.WindowsSecurityContextOptions) *bool {
		if options == nil {
			return nil
		}
		return options.HostProcess
	}
	ofPod, onHost := setting(spec.SecurityContext.WindowsOptions), 0
	for c := range containersOf(spec) {
		own := ofPod
		if c.SecurityContext != nil && setting(c.SecurityContext.WindowsOptions) != nil {
			own = setting(c.SecurityContext.WindowsOptions)
		}
		p.forbid(path, "securityContext", ofPod != nil && *ofPod != *own, "pod and container hostProcess values must be identical")
		onHost += count(isTrue(own))
	}
	if onHost > 0 {
		p.forbid(path, "containers", onHost < len(spec.InitContainers)+len(spec.Containers),
			"If pod contains any hostProcess containers then all containers must be HostProcess containers")
		p.forbid(path, "hostNetwork", !spec.HostNetwork, "hostNetwork must be true if pod contains any hostProcess containers")
	}
}

func (p *problems) fieldsOfOtherSystem(path *field.Path, spec *corev1.PodSpec) {
	why, ofPod := "has a setting that cannot be set for a "+string(spec.OS.Name)+" pod", *spec.SecurityContext
	windows := spec.OS.Name == corev1.Windows
	if windows {
		ofPod.WindowsOptions, ofPod.RunAsNonRoot = nil, nil
		p.forbid(path, "securityContext", ofPod.Size() > 0, why)
		p.forbid(path, "os", spec.HostUsers != nil || spec.HostPID || spec.HostIPC || spec.ShareProcessNamespace != nil || spec.Resources != nil,
			"hostUsers, hostPID, hostIPC, shareProcessNamespace and resources cannot be set for a windows pod")
	} else {
		p.forbid(path, "securityContext", ofPod.WindowsOptions != nil, why)
	}
	for c := range containersOf(spec) {
		own := ptr.Deref(c.SecurityContext, corev1.SecurityContext{})
		foreign := own.WindowsOptions != nil
		if windows {
			foreign = own != corev1.SecurityContext{WindowsOptions: own.WindowsOptions, RunAsNonRoot: own.RunAsNonRoot}
		}
		p.forbid(path.Child("containers").Key(c.Name), "securityContext", foreign, why)
	}
}
