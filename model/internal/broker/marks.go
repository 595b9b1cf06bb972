package broker

import (
	"maps"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/sim/kind"
)

// Juju's labels, annotations and keys, as from 2.9.
const (
	NameLabel      = "app.kubernetes.io/name"
	OperatorLabel  = "operator.juju.is/name"
	StorageLabel   = "storage.juju.is/name"
	UnitAnnotation = "unit.juju.is/id"
	PasswordKey    = "JUJU_K8S_APPLICATION_PASSWORD"

	managedByLabel      = "app.kubernetes.io/managed-by"
	managedBy           = "juju"
	operatorTargetLabel = "operator.juju.is/target"
	modelAnnotation     = "model.juju.is/id"
	storageIDAnnotation = "app.juju.is/uuid"
	versionAnnotation   = "juju.is/version"
	revisionAnnotation  = "charm.juju.is/modified-version"
)

// The reference provisioner's own annotations.
const (
	// incarnationAnnotation tells an application's objects from those of an earlier one of the same name.
	incarnationAnnotation = "app.juju.is/incarnation"
	// stampAnnotation is a fingerprint of what was last asked of the object.
	stampAnnotation = "app.juju.is/applied"
)

// ApplicationName returns the name of the application that an object is labelled with.
func ApplicationName(o kind.Object) string {
	if name := o.GetLabels()[NameLabel]; name != "" {
		return name
	}
	return o.GetLabels()[OperatorLabel]
}

// PartOf returns the part of its application that an object belongs to.
func PartOf(o kind.Object) state.Part {
	if o.GetLabels()[OperatorLabel] != "" {
		return state.Operator
	}
	return state.Workload
}

// Maker makes the objects of one part of an application.
type Maker struct {
	App  *state.Application
	part state.Part
	st   *state.State
}

// Maker returns a maker.
func (b *Broker) Maker(app *state.Application, part state.Part) Maker {
	return Maker{App: app, part: part, st: b.State}
}

// Selector returns the labels that select the part's pods.
func (m Maker) Selector() map[string]string {
	if m.part == state.Operator {
		return map[string]string{OperatorLabel: m.App.Name, operatorTargetLabel: "application"}
	}
	return map[string]string{NameLabel: m.App.Name}
}

// Meta returns the metadata of an object in the model's namespace.
func (m Maker) Meta(name string) metav1.ObjectMeta { return m.MetaWith(name, nil, nil) }

// MetaWith is [Maker.Meta] with a charm's own labels and annotations, which cannot replace Juju's.
func (m Maker) MetaWith(name string, labels, annotations map[string]string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Name: name, Namespace: Namespace, Labels: map[string]string{}, Annotations: map[string]string{}}
	maps.Copy(meta.Labels, labels)
	maps.Copy(meta.Labels, m.Selector())
	meta.Labels[managedByLabel] = managedBy
	maps.Copy(meta.Annotations, annotations)
	meta.Annotations[modelAnnotation], meta.Annotations[incarnationAnnotation] = m.st.UUID, m.App.Incarnation
	meta.Annotations[versionAnnotation] = m.st.Versions.Model
	return meta
}

// WorkloadMeta returns the metadata of a workload.
func (m Maker) WorkloadMeta(name string) metav1.ObjectMeta {
	return m.MetaWith(name, nil, map[string]string{storageIDAnnotation: m.App.StorageID})
}

// SidecarPodMeta returns the metadata of a sidecar's pod template.
func (m Maker) SidecarPodMeta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Labels: m.Selector(), Annotations: m.Meta("").Annotations}
}

// PodMeta returns the metadata of a podspec charm's pod template. A refresh changes it, and so replaces the pods.
func (m Maker) PodMeta(labels, annotations map[string]string) metav1.ObjectMeta {
	meta := m.MetaWith("", labels, annotations)
	meta.Namespace = ""
	meta.Annotations[revisionAnnotation] = strconv.Itoa(m.App.Revision)
	return meta
}

// Normaliser replaces the ids that were drawn for an application with fixed words, given its objects.
func Normaliser(objects []kind.Object) *strings.Replacer {
	var pairs []string
	for _, o := range objects {
		id, incarnation := o.GetAnnotations()[storageIDAnnotation], o.GetAnnotations()[incarnationAnnotation]
		if id != "" {
			pairs = append(pairs, id, "STORAGE-ID")
		}
		if id != "" && incarnation != "" {
			pairs = append(pairs, incarnation, "INCARNATION")
		}
	}
	// Only a workload has a storage id, and the user may have deleted it.
	for _, o := range objects {
		if incarnation := o.GetAnnotations()[incarnationAnnotation]; incarnation != "" && len(pairs) == 0 {
			pairs = append(pairs, incarnation, "INCARNATION")
		}
	}
	return strings.NewReplacer(pairs...)
}

// IsDrawn reports whether a field holds a password, an address or a fingerprint, which no two runs need share.
func IsDrawn(o kind.Object, path string) bool {
	return strings.HasSuffix(path, stampAnnotation) || strings.HasSuffix(path, PasswordKey) ||
		(kind.Of(o) == kind.Service && (strings.HasPrefix(path, ".spec.clusterIP") || strings.HasSuffix(path, "odePort")))
}
