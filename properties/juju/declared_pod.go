package juju

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// This file checks what Juju itself must put into a pod.

// These are how Juju has a refresh replace the pods: a podspec charm's, and a sidecar's. The second counts from 0.
const (
	revisionAnnotation = "charm.juju.is/modified-version"
	revisionOption     = "--charm-modified-version"
)

// wrongRelease wants a workload's pods to have the charm's revision, and agents of the model's version.
func (l *ledger) wrongRelease(app *application, workload kind.Object) error {
	if workload == nil {
		return errors.New("it has no operator")
	}
	pod := kind.Template(workload)
	got, want := pod.Annotations[revisionAnnotation], app.revision
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if i := slices.Index(c.Args, revisionOption); i >= 0 && i+1 < len(c.Args) && app.charm.Sidecar {
			got, want = c.Args[i+1], app.revision-1
		}
		if _, version, isAgent := strings.Cut(c.Image, "/jujud-operator:"); isAgent && version != l.version {
			return fmt.Errorf("the agents of %s are of version %s, not %s", sim.KeyOf(workload), version, l.version)
		}
	}
	if got != strconv.Itoa(want) {
		return fmt.Errorf("the pods of %s are of revision %q, not %d", sim.KeyOf(workload), got, want)
	}
	return nil
}

// declaredUser is that of a charm's own container. A charm that names users only for its workloads leaves it to the image.
func declaredUser(c *charm.Charm) *corev1.SecurityContext {
	for _, workload := range c.Containers {
		if c.User == "" && (workload.UID != nil || workload.GID != nil) {
			return nil
		}
	}
	id := map[string]int64{"non-root": 170, "sudoer": 171}[c.User]
	return &corev1.SecurityContext{RunAsUser: &id, RunAsGroup: &id}
}

// wrongProbe looks at a sidecar pod's probes, which pass here whatever they ask. Its containers share their ports.
func wrongProbe(pod *corev1.PodSpec) error {
	taken := map[string]bool{}
	for i := range pod.Containers {
		c := &pod.Containers[i]
		if c.ReadinessProbe == nil || c.ReadinessProbe.HTTPGet == nil {
			return fmt.Errorf("container %s has no probe of its Pebble", c.Name)
		}
		port := c.ReadinessProbe.HTTPGet.Port.String()
		if taken[port] || !slices.Contains(c.Args, ":"+port) {
			return fmt.Errorf("container %s is probed on port %s, which is not that of its own Pebble", c.Name, port)
		}
		taken[port] = true
	}
	return nil
}

func (d *declared) surplusContainer(pod *corev1.PodSpec) error {
	for i := range pod.Containers {
		name := pod.Containers[i].Name
		if !slices.ContainsFunc(d.containers, func(c declaredContainer) bool { return c.Name == name }) {
			return fmt.Errorf("its pods have the container %s, which it does not declare", name)
		}
	}
	return nil
}
