package memory

import (
	"errors"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/squall/squall/sim/kind"
)

// The Go types are those of a later Kubernetes than the server is. The real server drops a field that it does not
// know as it decodes a request. It drops one whose feature gate is off later, once it has noted who owns what.

var errNewerField = errors.New("the object has a field that Kubernetes 1.34 does not know")

// podSpecOf returns the spec of a pod or of an object's pod template, or nil.
func podSpecOf(o kind.Object) *corev1.PodSpec {
	template := kind.Template(o)
	switch o := o.(type) {
	case *corev1.Pod:
		return &o.Spec
	case *batchv1.Job:
		template = &o.Spec.Template
	case *batchv1.CronJob:
		template = &o.Spec.JobTemplate.Spec.Template
	case *corev1.PodTemplate:
		template = &o.Template
	case *corev1.ReplicationController:
		template = o.Spec.Template
	}
	if template == nil {
		return nil
	}
	return &template.Spec
}

// dropper unsets fields, and notes whether any was set. None is in a stored object, so it writes to nothing shared.
type dropper struct{ found bool }

func drop[T any](d *dropper, field **T) {
	if *field != nil {
		*field, d.found = nil, true
	}
}

func dropList[T any](d *dropper, field *[]T) {
	if len(*field) > 0 {
		*field, d.found = nil, true
	}
}

// dropNewerFields drops the fields that came after 1.34, and reports whether there were any.
func dropNewerFields(o kind.Object) bool {
	var d dropper
	switch o := o.(type) {
	case *batchv1.Job:
		drop(&d, &o.Spec.Scheduling)
	case *batchv1.CronJob:
		drop(&d, &o.Spec.JobTemplate.Spec.Scheduling)
	case *storagev1.CSIDriver:
		drop(&d, &o.Spec.ServiceAccountTokenInSecrets)
		drop(&d, &o.Spec.PreventPodSchedulingIfMissing)
	case *corev1.Node:
		drop(&d, &o.Spec.PodPreemptionPolicy)
	}
	if spec := podSpecOf(o); spec != nil {
		drop(&d, &spec.SchedulingGroup)
		dropList(&d, &spec.EvictionResponders)
		for c := range containersOf(spec) {
			d.newerOfContainer(c)
		}
		for i := range spec.Volumes {
			d.newerOfVolume(&spec.Volumes[i].VolumeSource)
		}
	}
	return d.found
}

func (d *dropper) newerOfContainer(c *corev1.Container) {
	for i := range c.VolumeMounts {
		dropList(d, &c.VolumeMounts[i].BindMountOptions)
	}
	forEachAction(c, func(get *corev1.HTTPGetAction) { drop(d, &get.Protocol) }, func(call *corev1.GRPCAction) { drop(d, &call.Mode) })
}

func (d *dropper) newerOfVolume(v *corev1.VolumeSource) {
	keyed := func(items []corev1.KeyToPath) {
		for i := range items {
			drop(d, &items[i].User)
		}
	}
	downward := func(items []corev1.DownwardAPIVolumeFile) {
		for i := range items {
			drop(d, &items[i].User)
		}
	}
	if v.EmptyDir != nil {
		drop(d, &v.EmptyDir.Mode)
	}
	if v.Secret != nil {
		drop(d, &v.Secret.DefaultUser)
		keyed(v.Secret.Items)
	}
	if v.ConfigMap != nil {
		drop(d, &v.ConfigMap.DefaultUser)
		keyed(v.ConfigMap.Items)
	}
	if v.DownwardAPI != nil {
		drop(d, &v.DownwardAPI.DefaultUser)
		downward(v.DownwardAPI.Items)
	}
	if v.Projected == nil {
		return
	}
	drop(d, &v.Projected.DefaultUser)
	for _, source := range v.Projected.Sources {
		if source.Secret != nil {
			keyed(source.Secret.Items)
		}
		if source.ConfigMap != nil {
			keyed(source.ConfigMap.Items)
		}
		if source.DownwardAPI != nil {
			downward(source.DownwardAPI.Items)
		}
		if source.ServiceAccountToken != nil {
			drop(d, &source.ServiceAccountToken.User)
		}
		if source.ClusterTrustBundle != nil {
			drop(d, &source.ClusterTrustBundle.User)
		}
		if certificate := source.PodCertificate; certificate != nil {
			drop(d, &certificate.User)
			if len(certificate.UserAnnotations) > 0 {
				certificate.UserAnnotations, d.found = nil, true
			}
		}
	}
}

// dropGatedFields drops the fields whose gates are off in 1.34. What the client sent keeps them.
func dropGatedFields(spec *corev1.PodSpec) {
	if !hasGatedFields(spec) {
		return
	}
	*spec = *spec.DeepCopy()
	spec.HostnameOverride = nil
	for i := range spec.Containers {
		spec.Containers[i].RestartPolicy = nil
	}
	for c := range containersOf(spec) {
		c.RestartPolicyRules = nil
		if c.Lifecycle != nil && c.Lifecycle.StopSignal != nil {
			c.Lifecycle.StopSignal = nil
			if *c.Lifecycle == (corev1.Lifecycle{}) {
				c.Lifecycle = nil
			}
		}
		for _, variable := range c.Env {
			if variable.ValueFrom != nil {
				variable.ValueFrom.FileKeyRef = nil
			}
		}
		c.VolumeMounts = slices.DeleteFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool {
			return slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name && v.Image != nil })
		})
	}
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Image != nil })
	for _, v := range spec.Volumes {
		for i := 0; v.Projected != nil && i < len(v.Projected.Sources); i++ {
			v.Projected.Sources[i].ClusterTrustBundle, v.Projected.Sources[i].PodCertificate = nil, nil
		}
	}
}

func hasGatedFields(spec *corev1.PodSpec) bool {
	gated := spec.HostnameOverride != nil
	for i := range spec.Containers {
		gated = gated || spec.Containers[i].RestartPolicy != nil
	}
	for c := range containersOf(spec) {
		gated = gated || len(c.RestartPolicyRules) > 0 || (c.Lifecycle != nil && c.Lifecycle.StopSignal != nil)
		for i := range c.Env {
			gated = gated || (c.Env[i].ValueFrom != nil && c.Env[i].ValueFrom.FileKeyRef != nil)
		}
	}
	isGated := func(s corev1.VolumeProjection) bool { return s.ClusterTrustBundle != nil || s.PodCertificate != nil }
	for i := range spec.Volumes {
		v := &spec.Volumes[i]
		gated = gated || v.Image != nil || (v.Projected != nil && slices.ContainsFunc(v.Projected.Sources, isGated))
	}
	return gated
}

// dropGatedOfTemplate is the admission of a kind that needs no other.
func dropGatedOfTemplate[T kind.Object](_ *Server, o, _ T) error {
	if spec := podSpecOf(o); spec != nil {
		dropGatedFields(spec)
	}
	return nil
}
