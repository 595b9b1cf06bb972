package broker

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/sim"
)

// workloadStorage is the class that Juju chose for the model: the cluster's default.
const workloadStorage = "standard"

// Claim returns a claim, or a template for one.
func (m Maker) Claim(name string, sizeMiB int64) corev1.PersistentVolumeClaim {
	meta := m.Meta(name)
	delete(meta.Annotations, versionAnnotation) // A template cannot change.
	return corev1.PersistentVolumeClaim{
		ObjectMeta: meta,
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{
				corev1.ResourceStorage: Mebibytes(sizeMiB),
			}},
		},
	}
}

// Store is one of an application's stores, as it was deployed.
type Store struct {
	Name, Location string
	// Slug is the name as Kubernetes accepts it.
	Slug     string
	SizeMiB  int64
	ReadOnly bool
	// Scratch is set for the pools that give an emptyDir and no claim.
	Scratch *corev1.EmptyDirVolumeSource
}

// Stores returns the stores that the application has, by name.
func (m Maker) Stores(a *sim.Actor) []Store {
	var stores []Store
	for _, name := range sim.MapOrder(a, m.App.Charm.Stores) {
		if !m.App.HasStore(name) {
			continue
		}
		declared, directive := m.App.Charm.Stores[name], m.App.Directives[name]
		store := Store{
			Name: name, Slug: slug(name),
			Location: state.Location(m.App.Charm, name),
			ReadOnly: declared.ReadOnly,
			SizeMiB:  cmp.Or(directive.SizeMiB, declared.SizeMiB, charm.DefaultSizeMiB),
		}
		switch directive.Pool {
		case "rootfs":
			store.Scratch = &corev1.EmptyDirVolumeSource{}
		case "tmpfs":
			store.Scratch = &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}
		}
		stores = append(stores, store)
	}
	slices.SortFunc(stores, func(a, b Store) int { return cmp.Compare(a.Name, b.Name) })
	return stores
}

// StoreClaim returns the claim, or the template, for a store.
func (m Maker) StoreClaim(name string, store Store) corev1.PersistentVolumeClaim {
	claim := m.Claim(name, store.SizeMiB)
	claim.Labels[StorageLabel] = store.Name
	if m.App.Charm.Sidecar {
		claim.Spec.StorageClassName = new(workloadStorage)
	}
	return claim
}

// Scratch returns an emptyDir volume.
func Scratch(name string, source *corev1.EmptyDirVolumeSource) corev1.Volume {
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: source}}
}

func slug(store string) string { return strings.ToLower(strings.ReplaceAll(store, "_", "-")) }

// VolumeName returns the name of a store in a sidecar's pod, and so of its claim template.
func VolumeName(app *state.Application, store string) string {
	return app.Name + "-" + slug(store) + "-" + app.StorageID
}

// ClaimName returns the name of the claim that a sidecar's pod mounts for a store.
func ClaimName(app *state.Application, store string, ordinal int) string {
	return VolumeName(app, store) + "-" + app.Name + "-" + strconv.Itoa(ordinal)
}

// UnitClaim returns the claim that the StatefulSet controller would make for a sidecar's pod, but for its size.
func (m Maker) UnitClaim(store string, ordinal int, sizeMiB int64) *corev1.PersistentVolumeClaim {
	return new(m.StoreClaim(ClaimName(m.App, store, ordinal), Store{Name: store, SizeMiB: sizeMiB}))
}
