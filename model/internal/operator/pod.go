package operator

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/podspec"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var jujuData = corev1.VolumeMount{Name: "juju-data-dir", MountPath: "/var/lib/juju"}

// podParts is a pod template and the objects that it refers to.
type podParts struct {
	template              corev1.PodTemplateSpec
	pullSecrets, fileSets []kind.Object
	claims                []corev1.PersistentVolumeClaim
}

func (p *unitProvisioner) makePod(spec *podspec.Spec) *podParts {
	settings := spec.Pod
	parts := &podParts{template: corev1.PodTemplateSpec{
		ObjectMeta: p.PodMeta(settings.Labels, settings.Annotations),
		Spec: corev1.PodSpec{
			RestartPolicy: settings.RestartPolicy, ActiveDeadlineSeconds: settings.ActiveDeadlineSeconds,
			TerminationGracePeriodSeconds: settings.TerminationGracePeriodSeconds, SecurityContext: settings.SecurityContext,
			ReadinessGates: settings.ReadinessGates, DNSPolicy: settings.DNSPolicy, HostNetwork: settings.HostNetwork,
			HostPID: settings.HostPID, Priority: settings.Priority, PriorityClassName: settings.PriorityClassName,
			Volumes: []corev1.Volume{broker.Scratch(jujuData.Name, &corev1.EmptyDirVolumeSource{})},
		},
	}}
	pod := &parts.template.Spec
	if len(spec.Accounts) > 0 && spec.Accounts[0].Name == "" {
		pod.ServiceAccountName, pod.AutomountServiceAccountToken = p.App.Name, spec.Accounts[0].AutomountToken
		// The server keeps the two alike, so a patch that takes the account away must name both.
		pod.DeprecatedServiceAccount = p.App.Name
	}
	for i := range spec.Containers {
		if container := p.makeContainer(&spec.Containers[i], parts); spec.Containers[i].Init {
			pod.InitContainers = append(pod.InitContainers, container)
		} else {
			pod.Containers = append(pod.Containers, container)
		}
	}
	pod.InitContainers = append(pod.InitContainers, corev1.Container{
		Name: "juju-pod-init", Image: p.AgentImage(), Command: podInitCommand, VolumeMounts: []corev1.VolumeMount{jujuData},
	})
	for _, store := range p.stores {
		p.addStore(store, parts)
	}
	return parts
}

func (p *unitProvisioner) makeContainer(c *podspec.Container, parts *podParts) corev1.Container {
	container := corev1.Container{
		Name: c.Name, Image: cmp.Or(c.Image, c.ImageDetails.ImagePath), ImagePullPolicy: c.ImagePullPolicy,
		Command: c.Command, Args: c.Args, WorkingDir: c.WorkingDir,
		Ports:         slices.DeleteFunc(slices.Clone(c.Ports), func(port corev1.ContainerPort) bool { return port.ContainerPort == 0 }),
		LivenessProbe: c.LivenessProbe, ReadinessProbe: c.ReadinessProbe, StartupProbe: c.StartupProbe, SecurityContext: c.SecurityContext,
	}
	for _, name := range slices.Sorted(slices.Values(sim.MapOrder(p.Actor, c.Env))) {
		container.Env = append(container.Env, c.Env[name])
	}
	for _, name := range slices.Sorted(slices.Values(sim.MapOrder(p.Actor, c.EnvFrom))) {
		container.EnvFrom = append(container.EnvFrom, c.EnvFrom[name])
	}
	pod := &parts.template.Spec
	if details := c.ImageDetails; details.Password != "" {
		secret := p.PullSecret(c.Name, container.Image, details.Username, details.Password)
		parts.pullSecrets = append(parts.pullSecrets, secret)
		pod.ImagePullSecrets = append(pod.ImagePullSecrets, corev1.LocalObjectReference{Name: secret.Name})
	}
	if !c.Init {
		container.Resources.Limits = broker.Limits(p.App.Constraints)
		container.VolumeMounts = append(container.VolumeMounts, jujuData)
	}
	for _, set := range c.FileSets {
		name := set.Name
		if len(set.Files)+len(set.FileMap) > 0 {
			name = p.App.Name + "-" + set.Name + "-config"
		}
		if !slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == name }) {
			pod.Volumes = append(pod.Volumes, p.makeVolume(name, set, parts))
		}
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: set.MountPath})
	}
	return container
}

func (p *unitProvisioner) makeVolume(name string, set podspec.FileSet, parts *podParts) corev1.Volume {
	volume := corev1.Volume{Name: name}
	switch {
	case set.HostPath != nil:
		volume.HostPath = set.HostPath
	case set.EmptyDir != nil:
		volume.EmptyDir = &corev1.EmptyDirVolumeSource{Medium: set.EmptyDir.Medium, SizeLimit: set.EmptyDir.SizeLimit}
	case set.ConfigMap != nil:
		volume.ConfigMap = &corev1.ConfigMapVolumeSource{Items: set.ConfigMap.Files, DefaultMode: set.ConfigMap.DefaultMode}
		volume.ConfigMap.Name = set.ConfigMap.Name
	case set.Secret != nil:
		volume.Secret = &corev1.SecretVolumeSource{SecretName: set.Secret.Name, Items: set.Secret.Files, DefaultMode: set.Secret.DefaultMode}
	default:
		content, source := &corev1.ConfigMap{ObjectMeta: p.Meta(name), Data: map[string]string{}}, &corev1.ConfigMapVolumeSource{}
		for _, file := range p.files(set) {
			content.Data[file.Path] = file.Content
			source.Items = append(source.Items, corev1.KeyToPath{Key: file.Path, Path: file.Path, Mode: file.Mode})
		}
		parts.fileSets = append(parts.fileSets, content)
		return configMapVolume(name, source)
	}
	return volume
}

// files returns a file set as a list. The list's order reaches the pod template, so it must not vary.
func (p *unitProvisioner) files(set podspec.FileSet) []podspec.File {
	paths := sim.MapOrder(p.Actor, set.FileMap)
	if len(paths) > 1 && !p.State.Defects.On(defects.UnsortedFiles) {
		slices.Sort(paths)
	}
	files := slices.Clone(set.Files)
	for _, path := range paths {
		files = append(files, podspec.File{Path: path, Content: set.FileMap[path]})
	}
	return files
}

// addStore mounts a store in the first container. The pods of a Deployment or a DaemonSet share one claim.
func (p *unitProvisioner) addStore(store broker.Store, parts *podParts) {
	pod, name := &parts.template.Spec, store.Slug+"-"+p.App.StorageID
	pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, MountPath: store.Location, ReadOnly: store.ReadOnly})
	if store.Scratch != nil {
		pod.Volumes = append(pod.Volumes, broker.Scratch(name, store.Scratch))
		return
	}
	claim := p.StoreClaim(name, store)
	if p.workload != kind.StatefulSet {
		claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany} // They may be on any node.
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name},
		}})
	}
	parts.claims = append(parts.claims, claim)
}
