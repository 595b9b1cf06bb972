package sidecar

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/charmpod"
	"github.com/squall/squall/sim"
)

const (
	initContainer   = "charm-init"
	dataFolder      = "/var/lib/juju"
	firstPebblePort = 38812
	// jujuGroup is the user and the group of a charm that is not root, and sudoerGroup those of one that may become it.
	jujuGroup, sudoerGroup = 170, 171
	// CharmRequestMiB is the memory that the charm's container requests, and charmLimitMiB its limit with no constraint.
	CharmRequestMiB, charmLimitMiB = 64, 1024
	// releaseOption, with a version, stands for all that a release adds to the pod and that older agents do not know.
	releaseOption = "--new-in-"
)

var (
	initMounts = []corev1.VolumeMount{
		shared(dataFolder, "var/lib/juju", false),
		shared("/charm/bin", "charm/bin", false),
		shared("/charm/containers", "charm/containers", false),
		shared("/containeragent/pebble", "containeragent/pebble", false),
		shared("/containeragent/etc/profile.d", "containeragent/etc/profile.d", false),
	}
	agentMounts = []corev1.VolumeMount{
		shared("/charm/bin", "charm/bin", true),
		shared(dataFolder, "var/lib/juju", false),
		shared("/charm/containers", "charm/containers", false),
		shared("/var/lib/pebble/default", "containeragent/pebble", false),
		shared("/var/log/juju", "containeragent/var/log/juju", false),
		shared("/usr/bin/juju-introspect", "charm/bin/containeragent", true),
		shared("/usr/bin/juju-exec", "charm/bin/containeragent", true),
		shared("/etc/profile.d/juju-introspection.sh", "containeragent/etc/profile.d/juju-introspection.sh", true),
	}
)

func shared(path, subPath string, readOnly bool) corev1.VolumeMount {
	return corev1.VolumeMount{Name: charmpod.SharedVolume, MountPath: path, SubPath: subPath, ReadOnly: readOnly}
}

// podMaker makes the containers of one pod template.
type podMaker struct {
	*charm.Charm
	stores  []broker.Store
	volumes map[string]string
	// names holds those of the workload containers, in order.
	names       []string
	constraints charm.Constraints
	// rootless says that the charm declares a user for some container.
	rootless bool
}

func (p *provisioner) podSpec(secret string, stores []broker.Store, volumes map[string]string) corev1.PodSpec {
	m := podMaker{Charm: p.App.Charm, stores: stores, volumes: volumes, constraints: p.constraints(), rootless: p.App.Charm.User != ""}
	m.names = slices.Sorted(slices.Values(sim.MapOrder(p.Actor, m.Containers)))
	for _, c := range m.Containers {
		m.rootless = m.rootless || c.UID != nil || c.GID != nil
	}
	pod := corev1.PodSpec{
		ServiceAccountName:            p.App.Name,
		AutomountServiceAccountToken:  new(true),
		TerminationGracePeriodSeconds: new(int64(30)),
		Volumes:                       []corev1.Volume{broker.Scratch(charmpod.SharedVolume, &corev1.EmptyDirVolumeSource{})},
		InitContainers:                []corev1.Container{m.init(secret, p.AgentImage(), p.initOptions())},
		Containers:                    []corev1.Container{m.agent()},
	}
	for i, name := range m.names {
		pod.Containers = append(pod.Containers, m.workload(name, firstPebblePort+i+1))
	}
	if m.rootless {
		pod.SecurityContext = &corev1.PodSecurityContext{FSGroup: new(int64(jujuGroup)), SupplementalGroups: []int64{jujuGroup}}
	}
	if arch := m.constraints.NodeArch(); arch != "" {
		pod.NodeSelector = map[string]string{corev1.LabelArchStable: arch}
	}
	return pod
}

func (p *provisioner) constraints() charm.Constraints {
	if c := p.App.Constraints; broker.Limits(c) == nil || !p.State.Defects.On(defects.ConstraintsDropped) {
		return c
	}
	return charm.Constraints{Arch: p.App.Constraints.Arch}
}

// initOptions are those of the model's version, since that is the one of the agent's image.
func (p *provisioner) initOptions() []string {
	options := []string{
		"--containeragent-pebble-dir", "/containeragent/pebble", "--charm-modified-version", strconv.Itoa(p.App.Revision - 1),
		"--data-dir", dataFolder, "--bin-dir", "/charm/bin", "--profile-dir", "/containeragent/etc/profile.d",
	}
	versions := p.State.Versions
	version := versions.Model
	if versions.Controller != version && p.State.Defects.On(defects.UpgradeRerenders) {
		version = versions.Controller
	}
	if version != p.State.FirstVersion {
		options = append(options, releaseOption+version)
	}
	return options
}

func (m podMaker) containerNames() corev1.EnvVar {
	return corev1.EnvVar{Name: "JUJU_CONTAINER_NAMES", Value: charmpod.ContainerName(strings.Join(m.names, ","))}
}

func (m podMaker) init(secret, image string, options []string) corev1.Container {
	c := corev1.Container{
		Name: initContainer, Image: image, Command: initCommand[:1], Args: slices.Concat(initCommand[1:], options),
		Env:          []corev1.EnvVar{m.containerNames()},
		EnvFrom:      []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: secret}}}},
		VolumeMounts: initMounts,
	}
	if m.rootless {
		c.SecurityContext = m.charmUser()
	}
	return c
}

func (m podMaker) agent() corev1.Container {
	c := pebbleContainer("charm", "registry.example/charm-base:1", agentCommand, firstPebblePort)
	c.Env, c.SecurityContext, c.VolumeMounts = []corev1.EnvVar{m.containerNames()}, m.charmUser(), slices.Clone(agentMounts)
	for _, store := range m.stores {
		c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{Name: m.volumes[store.Name], MountPath: store.Location, ReadOnly: store.ReadOnly})
	}
	limit := cmp.Or(m.constraints.MemoryMiB, charmLimitMiB)
	c.Resources.Requests = corev1.ResourceList{corev1.ResourceMemory: broker.Mebibytes(min(CharmRequestMiB, limit))}
	c.Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: broker.Mebibytes(limit)}
	return c
}

// charmUser is nil where the image decides.
func (m podMaker) charmUser() *corev1.SecurityContext {
	switch {
	case m.User == "non-root":
		return runAs(jujuGroup)
	case m.User == "sudoer":
		return runAs(sudoerGroup)
	case m.User == "" && m.rootless:
		return nil
	}
	return runAs(0)
}

func runAs(id int64) *corev1.SecurityContext {
	return &corev1.SecurityContext{RunAsUser: &id, RunAsGroup: &id}
}

func (m podMaker) workload(name string, port int) corev1.Container {
	declared := m.Containers[name]
	c := pebbleContainer(charmpod.ContainerName(name), m.ImagePath(declared.Resource), pebbleCommand, port)
	c.Env = []corev1.EnvVar{{Name: "JUJU_CONTAINER_NAME", Value: c.Name}, {Name: "PEBBLE_SOCKET", Value: "/charm/container/pebble.socket"}}
	c.Resources = corev1.ResourceRequirements{Requests: broker.Limits(m.constraints), Limits: broker.Limits(m.constraints)}
	c.SecurityContext = runAs(0)
	if m.rootless {
		c.SecurityContext = &corev1.SecurityContext{RunAsUser: declared.UID, RunAsGroup: declared.GID}
	}
	c.VolumeMounts = []corev1.VolumeMount{
		shared("/charm/bin/pebble", "charm/bin/pebble", true), shared("/charm/container", "charm/containers/"+name, false),
	}
	for _, mount := range declared.Mounts {
		if i := slices.IndexFunc(m.stores, func(s broker.Store) bool { return s.Name == mount.Storage }); i >= 0 {
			c.VolumeMounts = append(c.VolumeMounts, corev1.VolumeMount{
				Name: m.volumes[mount.Storage], MountPath: cmp.Or(mount.Location, m.stores[i].Location), ReadOnly: m.stores[i].ReadOnly,
			})
		}
	}
	return c
}

func pebbleContainer(name, image string, command []string, port int) corev1.Container {
	probe := func(level string, period, failures int32) *corev1.Probe {
		return &corev1.Probe{
			ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/v1/health?level=" + level, Port: intstr.FromInt(port)}},
			PeriodSeconds: period, FailureThreshold: failures,
		}
	}
	return corev1.Container{
		Name: name, Image: image, Command: command[:1], Args: slices.Concat(command[1:], []string{":" + strconv.Itoa(port), "--verbose"}),
		LivenessProbe: probe("alive", 5, 3), ReadinessProbe: probe("ready", 5, 1), StartupProbe: probe("alive", 1, 30),
	}
}
