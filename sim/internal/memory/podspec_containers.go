package memory

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	formats "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

var protocols = []corev1.Protocol{corev1.ProtocolSCTP, corev1.ProtocolTCP, corev1.ProtocolUDP}

func (p *problems) containers(path *field.Path, spec *corev1.PodSpec) {
	if len(spec.Containers) == 0 {
		p.add(field.Required(path.Child("containers"), ""))
	}
	var hostPorts []corev1.ContainerPort
	for i := range spec.Containers {
		c, at := &spec.Containers[i], path.Child("containers").Index(i)
		p.container(at, c, spec)
		if hasContainer(spec.Containers[:i], c.Name) {
			p.add(field.Duplicate(at.Child("name"), c.Name))
		}
		hostPorts = p.ports(at, c.Ports, hostPorts)
		for j, port := range c.Ports {
			if spec.HostNetwork && port.HostPort != 0 && port.HostPort != port.ContainerPort {
				p.add(field.Invalid(at.Child("ports").Index(j).Child("hostPort"), port.HostPort,
					"must match `containerPort` when `hostNetwork` is true"))
			}
		}
	}
	for i := range spec.InitContainers {
		c, at := &spec.InitContainers[i], path.Child("initContainers").Index(i)
		p.container(at, c, spec)
		if hasContainer(spec.InitContainers[:i], c.Name) || hasContainer(spec.Containers, c.Name) {
			p.add(field.Duplicate(at.Child("name"), c.Name))
		}
		p.ports(at, c.Ports, nil)
		oneOfIfSet(p, at, "restartPolicy", c.RestartPolicy, corev1.ContainerRestartPolicyAlways)
		if c.RestartPolicy == nil {
			const why = "may not be set for init containers without restartPolicy=Always"
			p.forbid(at, "lifecycle", c.Lifecycle != nil, why)
			p.forbid(at, "livenessProbe", c.LivenessProbe != nil, why)
			p.forbid(at, "readinessProbe", c.ReadinessProbe != nil, why)
			p.forbid(at, "startupProbe", c.StartupProbe != nil, why)
		}
	}
}

func (p *problems) container(path *field.Path, c *corev1.Container, spec *corev1.PodSpec) {
	p.formatOf(path, "name", c.Name, isDNSLabel)
	p.need(path, "image", c.Image)
	oneOfIfSet(p, path, "imagePullPolicy", &c.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	oneOfIfSet(p, path, "terminationMessagePolicy", &c.TerminationMessagePolicy,
		corev1.TerminationMessageReadFile, corev1.TerminationMessageFallbackToLogsOnError)
	p.environment(path, c)
	p.mounts(path, c, spec.Volumes)
	p.containerResources(path, c, spec)
	p.probe(path, "livenessProbe", c.LivenessProbe)
	p.probe(path, "readinessProbe", c.ReadinessProbe)
	p.probe(path, "startupProbe", c.StartupProbe)
	if c.Lifecycle != nil {
		p.hook(path.Child("lifecycle", "postStart"), c.Lifecycle.PostStart, *spec.TerminationGracePeriodSeconds)
		p.hook(path.Child("lifecycle", "preStop"), c.Lifecycle.PreStop, *spec.TerminationGracePeriodSeconds)
	}
	if c.SecurityContext != nil {
		p.containerSecurity(path.Child("securityContext"), c.SecurityContext, spec)
	}
}

// ports returns the host ports that are taken, with those of this container.
func (p *problems) ports(path *field.Path, ports, taken []corev1.ContainerPort) []corev1.ContainerPort {
	for i, port := range ports {
		at := path.Child("ports").Index(i)
		p.formatIfSet(at, "name", port.Name, isPortName)
		if port.Name != "" && repeats(ports, i, func(port corev1.ContainerPort) string { return port.Name }) {
			p.add(field.Duplicate(at.Child("name"), port.Name))
		}
		inRange(p, at, "containerPort", &port.ContainerPort, 1, lastPort)
		oneOfIfSet(p, at, "protocol", &port.Protocol, protocols...)
		if port.HostPort == 0 {
			continue
		}
		inRange(p, at, "hostPort", &port.HostPort, 1, lastPort)
		port.Name, port.ContainerPort = "", 0
		if slices.Contains(taken, port) {
			p.add(field.Duplicate(at.Child("hostPort"), fmt.Sprintf("%s/%s/%d", port.Protocol, port.HostIP, port.HostPort)))
		}
		taken = append(taken, port)
	}
	return taken
}

func (p *problems) probe(container *field.Path, name string, probe *corev1.Probe) {
	if probe == nil {
		return
	}
	path := container.Child(name)
	p.handlerCount(path, count(probe.Exec != nil, probe.HTTPGet != nil, probe.TCPSocket != nil, probe.GRPC != nil))
	p.action(path, probe.Exec, probe.HTTPGet, probe.TCPSocket)
	if probe.GRPC != nil {
		p.port(path.Child("grpc", "port"), probe.GRPC.Port)
	}
	atLeast(p, path, "initialDelaySeconds", &probe.InitialDelaySeconds, 0)
	atLeast(p, path, "timeoutSeconds", &probe.TimeoutSeconds, 0)
	atLeast(p, path, "periodSeconds", &probe.PeriodSeconds, 0)
	atLeast(p, path, "successThreshold", &probe.SuccessThreshold, 0)
	atLeast(p, path, "failureThreshold", &probe.FailureThreshold, 0)
	atLeast(p, path, "terminationGracePeriodSeconds", probe.TerminationGracePeriodSeconds, 1)
	if name == "readinessProbe" {
		p.forbid(path, "terminationGracePeriodSeconds", probe.TerminationGracePeriodSeconds != nil, "must not be set for readinessProbes")
	} else if probe.SuccessThreshold != 1 {
		p.add(field.Invalid(path.Child("successThreshold"), probe.SuccessThreshold, "must be 1"))
	}
}

func (p *problems) hook(path *field.Path, hook *corev1.LifecycleHandler, grace int64) {
	if hook == nil {
		return
	}
	p.handlerCount(path, count(hook.Exec != nil, hook.HTTPGet != nil, hook.TCPSocket != nil, hook.Sleep != nil))
	p.action(path, hook.Exec, hook.HTTPGet, hook.TCPSocket)
	if sleep := hook.Sleep; sleep != nil && (sleep.Seconds < 0 || sleep.Seconds > grace) {
		p.add(field.Invalid(path.Child("sleep"), sleep.Seconds,
			fmt.Sprintf("must be non-negative and less than terminationGracePeriodSeconds (%d)", grace)))
	}
}

func (p *problems) handlerCount(path *field.Path, handlers int) {
	if handlers == 0 {
		p.add(field.Required(path, "must specify a handler type"))
	} else if handlers > 1 {
		p.add(field.Forbidden(path, "may not specify more than 1 handler type"))
	}
}

func (p *problems) action(path *field.Path, exec *corev1.ExecAction, get *corev1.HTTPGetAction, socket *corev1.TCPSocketAction) {
	switch {
	case exec != nil && len(exec.Command) == 0:
		p.add(field.Required(path.Child("exec", "command"), ""))
	case socket != nil:
		p.portOrName(path.Child("tcpSocket"), "port", socket.Port)
	case get != nil:
		path = path.Child("httpGet")
		p.portOrName(path, "port", get.Port)
		oneOfIfSet(p, path, "scheme", &get.Scheme, corev1.URISchemeHTTP, corev1.URISchemeHTTPS)
		for _, header := range get.HTTPHeaders {
			p.formatOf(path, "httpHeaders", header.Name, formats.IsHTTPHeaderName)
		}
	}
}

func (p *problems) portOrName(path *field.Path, name string, port intstr.IntOrString) {
	if port.Type == intstr.String {
		p.formatOf(path, name, port.StrVal, isPortName)
	} else {
		inRange(p, path, name, &port.IntVal, 1, lastPort)
	}
}

func (p *problems) mounts(path *field.Path, c *corev1.Container, volumes []corev1.Volume) {
	for i := range c.VolumeMounts {
		m, at := &c.VolumeMounts[i], path.Child("volumeMounts").Index(i)
		if volumeNamed(volumes, m.Name) == nil {
			p.add(field.NotFound(at.Child("name"), m.Name))
		}
		p.need(at, "mountPath", m.MountPath)
		if repeats(c.VolumeMounts, i, func(m corev1.VolumeMount) string { return m.MountPath }) {
			p.add(field.Invalid(at.Child("mountPath"), m.MountPath, "must be unique"))
		}
		p.formatIfSet(at, "subPath", m.SubPath, isDescendingPath)
		p.formatIfSet(at, "subPathExpr", m.SubPathExpr, isDescendingPath)
		p.forbid(at, "subPathExpr", m.SubPath != "" && m.SubPathExpr != "", "subPathExpr and subPath are mutually exclusive")
		p.mountModes(at, m, c.SecurityContext != nil && isTrue(c.SecurityContext.Privileged))
	}
	for i, device := range c.VolumeDevices {
		at := path.Child("volumeDevices").Index(i)
		if v := volumeNamed(volumes, device.Name); v == nil {
			p.add(field.NotFound(at.Child("name"), device.Name))
		} else if v.PersistentVolumeClaim == nil && v.Ephemeral == nil {
			p.add(field.Invalid(at.Child("name"), device.Name,
				"can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode"))
		}
		p.formatOf(at, "devicePath", device.DevicePath, hasNoBacksteps)
		clashes := func(name, path string) bool { return name == device.Name || path == device.DevicePath }
		if slices.ContainsFunc(c.VolumeDevices[:i], func(d corev1.VolumeDevice) bool { return clashes(d.Name, d.DevicePath) }) {
			p.add(field.Invalid(at, device, "must be unique"))
		}
		if slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return clashes(m.Name, m.MountPath) }) {
			p.add(field.Invalid(at, device, "must not already exist in volumeMounts"))
		}
	}
}

func (p *problems) mountModes(path *field.Path, m *corev1.VolumeMount, privileged bool) {
	oneOfIfSet(p, path, "mountPropagation", m.MountPropagation,
		corev1.MountPropagationBidirectional, corev1.MountPropagationHostToContainer, corev1.MountPropagationNone)
	propagation := ptr.Deref(m.MountPropagation, corev1.MountPropagationNone)
	p.forbid(path, "mountPropagation", propagation == corev1.MountPropagationBidirectional && !privileged,
		"Bidirectional mount propagation is available only to privileged containers")
	oneOfIfSet(p, path, "recursiveReadOnly", m.RecursiveReadOnly,
		corev1.RecursiveReadOnlyDisabled, corev1.RecursiveReadOnlyEnabled, corev1.RecursiveReadOnlyIfPossible)
	if ptr.Deref(m.RecursiveReadOnly, corev1.RecursiveReadOnlyDisabled) != corev1.RecursiveReadOnlyDisabled {
		p.forbid(path, "recursiveReadOnly", !m.ReadOnly, "may only be specified when readOnly is true")
		p.forbid(path, "recursiveReadOnly", propagation != corev1.MountPropagationNone,
			"may only be specified when mountPropagation is None or not specified")
	}
}
