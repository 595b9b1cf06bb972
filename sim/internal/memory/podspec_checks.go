package memory

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (p *problems) podSpec(path *field.Path, spec *corev1.PodSpec) {
	volumes := map[string]bool{}
	for i := range spec.Volumes {
		p.volume(path.Child("volumes").Index(i), &spec.Volumes[i], volumes)
	}
	if len(spec.Containers) == 0 {
		p.add(field.Required(path.Child("containers"), ""))
	}
	names := map[string]bool{}
	for i := range spec.Containers {
		p.container(path.Child("containers").Index(i), &spec.Containers[i], names, volumes)
	}
	for i := range spec.InitContainers {
		p.container(path.Child("initContainers").Index(i), &spec.InitContainers[i], names, volumes)
	}
	oneOf(p, path.Child("restartPolicy"), spec.RestartPolicy, corev1.RestartPolicyAlways, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
	oneOf(p, path.Child("dnsPolicy"), spec.DNSPolicy, corev1.DNSClusterFirstWithHostNet, corev1.DNSClusterFirst, corev1.DNSDefault, corev1.DNSNone)
}

func (p *problems) volume(path *field.Path, v *corev1.Volume, names map[string]bool) {
	p.format(path.Child("name"), v.Name, isDNSLabel)
	p.unique(path.Child("name"), v.Name, names)
	switch {
	case v.ConfigMap != nil:
		p.required(path.Child("configMap", "name"), v.ConfigMap.Name)
	case v.Secret != nil:
		p.required(path.Child("secret", "secretName"), v.Secret.SecretName)
	case v.PersistentVolumeClaim != nil:
		p.required(path.Child("persistentVolumeClaim", "claimName"), v.PersistentVolumeClaim.ClaimName)
	case v.HostPath != nil:
		p.required(path.Child("hostPath", "path"), v.HostPath.Path)
	}
}

func (p *problems) container(path *field.Path, c *corev1.Container, names, volumes map[string]bool) {
	p.format(path.Child("name"), c.Name, isDNSLabel)
	p.unique(path.Child("name"), c.Name, names)
	p.required(path.Child("image"), c.Image)
	oneOf(p, path.Child("imagePullPolicy"), c.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)

	portNames := map[string]bool{}
	for i, port := range c.Ports {
		at := path.Child("ports").Index(i)
		if port.Name != "" {
			p.format(at.Child("name"), port.Name, validation.IsValidPortName)
			p.unique(at.Child("name"), port.Name, portNames)
		}
		p.port(at.Child("containerPort"), port.ContainerPort)
		oneOf(p, at.Child("protocol"), port.Protocol, corev1.ProtocolSCTP, corev1.ProtocolTCP, corev1.ProtocolUDP)
	}
	for i := range c.Env {
		p.format(path.Child("env").Index(i).Child("name"), c.Env[i].Name, validation.IsRelaxedEnvVarName)
	}
	for name, probe := range map[string]*corev1.Probe{"livenessProbe": c.LivenessProbe, "readinessProbe": c.ReadinessProbe, "startupProbe": c.StartupProbe} {
		if probe != nil && probe.ProbeHandler == (corev1.ProbeHandler{}) {
			p.add(field.Required(path.Child(name), "must specify a handler type"))
		}
	}
	for name, limit := range c.Resources.Limits {
		if request := c.Resources.Requests[name]; request.Cmp(limit) > 0 {
			p.add(field.Invalid(path.Child("resources", "requests"), request.String(), "must be less than or equal to "+string(name)+" limit of "+limit.String()))
		}
	}
	mountPaths := map[string]bool{}
	for i := range c.VolumeMounts {
		p.mount(path.Child("volumeMounts").Index(i), &c.VolumeMounts[i], c, volumes, mountPaths)
	}
}

func (p *problems) mount(path *field.Path, m *corev1.VolumeMount, c *corev1.Container, volumes, mountPaths map[string]bool) {
	if !volumes[m.Name] {
		p.add(field.NotFound(path.Child("name"), m.Name))
	}
	p.required(path.Child("mountPath"), m.MountPath)
	if mountPaths[m.MountPath] {
		p.add(field.Invalid(path.Child("mountPath"), m.MountPath, "must be unique"))
	}
	mountPaths[m.MountPath] = true
	privileged := c.SecurityContext != nil && c.SecurityContext.Privileged != nil && *c.SecurityContext.Privileged
	if m.MountPropagation != nil && *m.MountPropagation == corev1.MountPropagationBidirectional && !privileged {
		p.add(field.Forbidden(path.Child("mountPropagation"), "Bidirectional mount propagation is available only to privileged containers"))
	}
}
