package memory

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func defaultPodSpec(spec *corev1.PodSpec) {
	orDefault(&spec.DNSPolicy, corev1.DNSClusterFirst)
	orDefault(&spec.RestartPolicy, corev1.RestartPolicyAlways)
	orDefault(&spec.SchedulerName, corev1.DefaultSchedulerName)
	orNew(&spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	if spec.SecurityContext == nil {
		spec.SecurityContext = &corev1.PodSecurityContext{}
	}
	orDefault(&spec.ServiceAccountName, spec.DeprecatedServiceAccount)
	spec.DeprecatedServiceAccount = spec.ServiceAccountName
	for c := range containersOf(spec) {
		defaultContainer(c)
	}
	roundUp(spec.Overhead)
	if spec.Resources != nil {
		roundUp(spec.Resources.Limits, spec.Resources.Requests)
	}
	for i := range spec.Volumes {
		defaultVolumeSource(&spec.Volumes[i].VolumeSource)
	}
}

func defaultContainer(c *corev1.Container) {
	if c.ImagePullPolicy == "" {
		c.ImagePullPolicy = pullPolicyFor(c.Image)
	}
	roundUp(c.Resources.Limits, c.Resources.Requests)
	forEachAction(c, func(get *corev1.HTTPGetAction) {
		orDefault(&get.Path, "/")
		orDefault(&get.Scheme, corev1.URISchemeHTTP)
	}, func(call *corev1.GRPCAction) { orNew(&call.Service, "") })
	orDefault(&c.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	orDefault(&c.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	for i := range c.Ports {
		orDefault(&c.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for i := range c.Env {
		if from := c.Env[i].ValueFrom; from != nil {
			defaultDownward(from.FieldRef, from.ResourceFieldRef)
		}
	}
	for _, probe := range [...]*corev1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		if probe != nil {
			defaultProbe(probe)
		}
	}
}

// forEachAction visits the HTTP and gRPC calls of a container's probes and hooks.
func forEachAction(c *corev1.Container, get func(*corev1.HTTPGetAction), call func(*corev1.GRPCAction)) {
	for _, probe := range [...]*corev1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		if probe != nil && probe.HTTPGet != nil {
			get(probe.HTTPGet)
		}
		if probe != nil && probe.GRPC != nil {
			call(probe.GRPC)
		}
	}
	if c.Lifecycle == nil {
		return
	}
	for _, hook := range [...]*corev1.LifecycleHandler{c.Lifecycle.PostStart, c.Lifecycle.PreStop} {
		if hook != nil && hook.HTTPGet != nil {
			get(hook.HTTPGet)
		}
	}
}

// repository is an image's name less its registry, tag and digest.
var repository = regexp.MustCompile(`^[a-z0-9]+(([._/]|__|-+)[a-z0-9]+)*$`)

// pullPolicyFor gives an image that is not valid, such as a placeholder, the policy of a tagged one.
func pullPolicyFor(image string) corev1.PullPolicy {
	image, _, pinned := strings.Cut(image, "@")
	registry, rest, found := strings.Cut(image, "/")
	if found && strings.ContainsAny(registry, ".:") {
		image = rest
	}
	name, tag, tagged := strings.Cut(image, ":")
	if (tag == "latest" || (!tagged && !pinned)) && repository.MatchString(name) {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

func defaultProbe(p *corev1.Probe) {
	orDefault(&p.TimeoutSeconds, 1)
	orDefault(&p.PeriodSeconds, 10)
	orDefault(&p.SuccessThreshold, 1)
	orDefault(&p.FailureThreshold, 3)
}

func defaultVolumeSource(v *corev1.VolumeSource) {
	switch {
	case *v == corev1.VolumeSource{}:
		v.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case v.ConfigMap != nil:
		orNew(&v.ConfigMap.DefaultMode, corev1.ConfigMapVolumeSourceDefaultMode)
	case v.Secret != nil:
		orNew(&v.Secret.DefaultMode, corev1.SecretVolumeSourceDefaultMode)
	case v.Projected != nil:
		defaultProjected(v.Projected)
	case v.DownwardAPI != nil:
		orNew(&v.DownwardAPI.DefaultMode, corev1.DownwardAPIVolumeSourceDefaultMode)
		defaultDownwardFiles(v.DownwardAPI.Items)
	case v.HostPath != nil:
		orNew(&v.HostPath.Type, corev1.HostPathUnset)
	case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
		defaultClaimSpec(&v.Ephemeral.VolumeClaimTemplate.Spec)
	case v.RBD != nil:
		defaultRBD(&v.RBD.RBDPool, &v.RBD.RadosUser, &v.RBD.Keyring)
	case v.ISCSI != nil:
		orDefault(&v.ISCSI.ISCSIInterface, "default")
	case v.AzureDisk != nil:
		defaultAzureDisk(v.AzureDisk)
	case v.ScaleIO != nil:
		defaultScaleIO(&v.ScaleIO.StorageMode, &v.ScaleIO.FSType)
	}
}

func defaultProjected(v *corev1.ProjectedVolumeSource) {
	orNew(&v.DefaultMode, corev1.ProjectedVolumeSourceDefaultMode)
	for _, source := range v.Sources {
		if source.DownwardAPI != nil {
			defaultDownwardFiles(source.DownwardAPI.Items)
		}
		if source.ServiceAccountToken != nil {
			orNew(&source.ServiceAccountToken.ExpirationSeconds, 3600)
		}
	}
}

func defaultDownwardFiles(items []corev1.DownwardAPIVolumeFile) {
	for _, item := range items {
		defaultDownward(item.FieldRef, item.ResourceFieldRef)
	}
}

func defaultDownward(field *corev1.ObjectFieldSelector, amount *corev1.ResourceFieldSelector) {
	if field != nil {
		orDefault(&field.APIVersion, "v1")
	}
	// The tracking of managed fields compares the insides of quantities, so an unset divisor gets one form.
	if amount != nil && amount.Divisor.IsZero() && amount.Divisor != noDivisor {
		amount.Divisor = noDivisor
	}
}

var noDivisor = func() resource.Quantity {
	zero := resource.MustParse("0")
	_ = zero.String() // It keeps its text from now on, as it would once encoded.
	return zero
}()
