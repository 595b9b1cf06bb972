package juju

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
)

// markNotModelled says that some warnings name what has no effect.
func (l *loader) markNotModelled(warnings ...string) {
	for _, warning := range warnings {
		if l.warned[warning] && !slices.Contains(l.notModelled, warning) {
			l.notModelled = append(l.notModelled, warning)
		}
	}
}

// notePodspecCommand notes what Juju does for a podspec application, and the model only for a sidecar.
func (l *loader) notePodspecCommand(c model.Command) {
	if deployed := l.deployed[c.Target]; deployed == nil || deployed.Sidecar {
		return
	}
	var why string
	constraints, _ := charm.ParseConstraints(c.Constraints) // They have been checked.
	switch {
	case c.Verb == model.Expose:
		why = "the Ingress of the exposed podspec application " + c.Target + " is not modelled: it only shows as exposed"
	case constraints.Arch != "" && constraints.Arch != "amd64":
		why = "the constraint arch is not modelled for the podspec application " + c.Target + ": its pods go to any node"
	default:
		return
	}
	l.warn(why)
	l.markNotModelled(why)
}

// notePodspec notes what a podspec passes on to the cluster, and the cluster ignores.
func (l *loader) notePodspec(c *charm.Charm) {
	if c.Sidecar {
		return
	}
	// With an error, there is still what could be read.
	spec, _ := c.Spec(c.SpecValues(c.Name, 1, nil))
	l.markNotModelled(spec.Ignored...)
	note := func(o kind.Object, within document.Node) {
		l.ignored.AddObject(o, func(field string) string { return firstKey(within, field).Place() })
	}
	root, pod := c.SpecRoot(), spec.Pod
	note(&corev1.Pod{Spec: corev1.PodSpec{
		ActiveDeadlineSeconds: pod.ActiveDeadlineSeconds, SecurityContext: pod.SecurityContext, ReadinessGates: pod.ReadinessGates,
		HostNetwork: pod.HostNetwork, Priority: pod.Priority, PriorityClassName: pod.PriorityClassName,
	}}, root)
	for i := range spec.Containers {
		container := &spec.Containers[i]
		note(&corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{
			ImagePullPolicy: container.ImagePullPolicy, Ports: container.Ports, LivenessProbe: container.LivenessProbe,
			ReadinessProbe: container.ReadinessProbe, StartupProbe: container.StartupProbe,
		}}}}, container.Node)
		for _, set := range container.FileSets {
			source := corev1.VolumeSource{HostPath: set.HostPath}
			if set.EmptyDir != nil {
				source.EmptyDir = &corev1.EmptyDirVolumeSource{SizeLimit: set.EmptyDir.SizeLimit}
			}
			note(&corev1.Pod{Spec: corev1.PodSpec{Volumes: []corev1.Volume{{VolumeSource: source}}}}, set.Node)
		}
	}
	for i := range spec.Services {
		note(&corev1.Service{Spec: spec.Services[i].Spec}, spec.Services[i].Node)
	}
	for _, o := range spec.Objects {
		note(o, firstKey(root, "ingressResources"))
	}
}

// firstKey returns the first value of a key, at any depth, or else the node that it looked in.
func firstKey(within document.Node, key string) document.Node {
	for queue := []document.Node{within}; len(queue) > 0; queue = queue[1:] {
		switch n := queue[0]; {
		case n.IsList():
			queue = append(queue, n.Items()...)
		case n.IsMap():
			for _, entry := range n.Entries() {
				if strings.EqualFold(entry.Key, key) {
					return entry.Node
				}
				queue = append(queue, entry.Node)
			}
		}
	}
	return within
}
