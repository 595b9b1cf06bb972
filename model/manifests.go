package model

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/fixtures"
	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/manifest"
)

// CSINode names the bundled manifest of a CSI node plugin.
const CSINode = "csi-node"

// Manifests returns the names of the bundled manifests.
func Manifests() []string { return []string{CSINode} }

// Manifest returns a bundled manifest as this release ships it.
func (m *Model) Manifest(name string) ([]kind.Object, error) {
	file, err := document.Parse("builtin:"+name, fixtures.Manifest(name))
	if err != nil {
		return nil, err
	}
	content, err := manifest.Read(file)
	if err != nil {
		return nil, fmt.Errorf("reading the bundled manifest: %w", err)
	}
	if name == CSINode && m.state.Defects.On(defects.NestedMounts) {
		pod := &kind.Template(content.Objects[0]).Spec
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "pods", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/var/lib/kubelet/pods"}}})
		pod.Containers[0].VolumeMounts = append(pod.Containers[0].VolumeMounts, corev1.VolumeMount{Name: "pods", MountPath: "/var/lib/kubelet/pods"})
	}
	return content.Objects, nil
}
