package sim

import (
	"encoding/binary"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim/internal/shared"
	"github.com/squall/squall/sim/kind"
)

// Digest returns a hash of the whole trace so far, or 0 with [Options.NoDigest].
func (w *World) Digest() uint64 {
	if w.digest == nil {
		return 0
	}
	return w.digest.Sum64()
}

// isLoose reports whether a fact's wording can differ between two runs that do the same.
func isLoose(fact Fact) bool {
	switch fact := fact.(type) {
	case Log:
		return fact.Loose
	case interface{ IsLoose() bool }:
		return fact.IsLoose()
	}
	return false
}

func (w *World) hash(e Event) {
	if w.digest == nil || isLoose(e.Fact) {
		return
	}
	b := binary.AppendVarint(w.scratch[:0], int64(e.At))
	b = append(append(b, e.By.Name...), 0)
	if c, ok := e.Fact.(Change); ok {
		b = append(append(b, c.Op...), c.Kind.Resource...)
		if e.By.Role == Cluster && c.New != nil {
			c.New = withoutErrors(c.New)
		}
		b = w.appendChange(b, c)
	} else {
		b = append(append(b, e.Fact.Type()...), e.Fact.String()...)
	}
	b = append(b, 0)
	w.scratch = b
	_, _ = w.digest.Write(w.scratch)
}

// withoutErrors leaves out the messages in which a built-in controller quotes the server, whose wording is its own.
func withoutErrors(o kind.Object) kind.Object {
	switch o := o.(type) {
	case *corev1.Event:
		o = kind.ShallowCopy(o)
		o.Message = ""
		return o
	case *corev1.Namespace:
		o = o.DeepCopy()
		for i := range o.Status.Conditions {
			o.Status.Conditions[i].Message = ""
		}
		return o
	case *appsv1.ReplicaSet:
		if len(o.Status.Conditions) > 0 {
			o = kind.ShallowCopy(o)
			o.Status.Conditions = slices.Clone(o.Status.Conditions)
			for i := range o.Status.Conditions {
				o.Status.Conditions[i].Message = ""
			}
		}
		return o
	case *appsv1.Deployment:
		o = kind.ShallowCopy(o)
		o.Status.Conditions = slices.Clone(o.Status.Conditions)
		for i := range o.Status.Conditions {
			o.Status.Conditions[i].Message = ""
		}
		return o
	}
	return o
}

// appendChange leaves out the parts that a change left as they were, since the digest has had those.
func (w *World) appendChange(b []byte, c Change) []byte {
	switch {
	case c.Old == nil:
		return kind.Encode(b, c.New.(kind.Message))
	case c.New == nil:
		return appendIdentity(b, c.Old)
	}
	if slice, ok := c.New.(*discoveryv1.EndpointSlice); ok {
		return appendSlice(w.appendMetadata(b, c), c.Old.(*discoveryv1.EndpointSlice), slice)
	}
	spec, status := specAndStatus(c.New)
	if spec == nil {
		return kind.Encode(b, c.New.(kind.Message))
	}
	oldSpec, _ := specAndStatus(c.Old)
	b = w.appendMetadata(b, c)
	if !kind.Same(spec, oldSpec) {
		b = kind.Encode(b, spec)
	}
	return kind.Encode(append(b, 0), status)
}

func appendIdentity(b []byte, o kind.Object) []byte {
	return append(append(b, o.GetUID()...), o.GetResourceVersion()...)
}

func (w *World) appendMetadata(b []byte, c Change) []byte {
	old, meta := metadataOf(c.Old), &w.scratchMetadata
	*meta = *metadataOf(c.New)
	if shared.EqualMaps(meta.Labels, old.Labels) {
		meta.Labels, b = nil, append(b, 'l')
	}
	if shared.EqualMaps(meta.Annotations, old.Annotations) {
		meta.Annotations, b = nil, append(b, 'a')
	}
	return append(kind.Encode(b, meta), 0)
}

func metadataOf(o kind.Object) *metav1.ObjectMeta {
	return o.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta)
}

// specAndStatus returns nil but for the kinds that change often.
func specAndStatus(o kind.Object) (spec, status kind.Message) {
	switch o := o.(type) {
	case *corev1.Pod:
		return &o.Spec, &o.Status
	case *corev1.PersistentVolumeClaim:
		return &o.Spec, &o.Status
	case *corev1.PersistentVolume:
		return &o.Spec, &o.Status
	case *appsv1.StatefulSet:
		return &o.Spec, &o.Status
	case *appsv1.Deployment:
		return &o.Spec, &o.Status
	case *appsv1.ReplicaSet:
		return &o.Spec, &o.Status
	case *appsv1.DaemonSet:
		return &o.Spec, &o.Status
	}
	return nil, nil
}

func appendSlice(b []byte, old, slice *discoveryv1.EndpointSlice) []byte {
	from, to := shared.Changed(old.Endpoints, slice.Endpoints)
	b = binary.AppendVarint(binary.AppendVarint(b, int64(from)), int64(len(slice.Endpoints)))
	changed := discoveryv1.EndpointSlice{
		AddressType: slice.AddressType, Ports: slice.Ports, Endpoints: slice.Endpoints[from:to],
	}
	return kind.Encode(b, &changed)
}
