package memory

import (
	"path"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/kind"
)

var volumeRules = typedRules[*corev1.PersistentVolume]{
	defaults: defaultVolume,
	admitStatus: func(s *Server, volume, old *corev1.PersistentVolume) field.ErrorList {
		if volume.Status.Phase != old.Status.Phase {
			volume.Status.LastPhaseTransitionTime = new(metav1.NewTime(s.world.Time()))
		}
		return nil
	},
	admit: func(s *Server, volume, old *corev1.PersistentVolume) error {
		if old == nil {
			volume.Status.LastPhaseTransitionTime = new(metav1.NewTime(s.world.Time()))
			protect(volume, kind.VolumeProtection)
		}
		return nil
	},
	validate: validateVolume,
}

func defaultVolume(volume *corev1.PersistentVolume) {
	spec := &volume.Spec
	orDefault(&spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
	orNew(&spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	orDefault(&volume.Status.Phase, corev1.VolumePending)
	roundUp(spec.Capacity)
	switch {
	case spec.HostPath != nil:
		orNew(&spec.HostPath.Type, corev1.HostPathUnset)
	case spec.RBD != nil:
		defaultRBD(&spec.RBD.RBDPool, &spec.RBD.RadosUser, &spec.RBD.Keyring)
	case spec.ISCSI != nil:
		orDefault(&spec.ISCSI.ISCSIInterface, "default")
	case spec.AzureDisk != nil:
		defaultAzureDisk(spec.AzureDisk)
	case spec.ScaleIO != nil:
		defaultScaleIO(&spec.ScaleIO.StorageMode, &spec.ScaleIO.FSType)
	}
}

func validateVolume(volume, old *corev1.PersistentVolume) field.ErrorList {
	var p problems
	spec := &volume.Spec
	p.accessModes(specPath, spec.AccessModes)
	p.size(specPath, "capacity", spec.Capacity)
	p.forbid(specPath, "capacity", len(spec.Capacity) > 1, "may hold only storage")
	oneOfIfSet(&p, specPath, "persistentVolumeReclaimPolicy", &spec.PersistentVolumeReclaimPolicy,
		corev1.PersistentVolumeReclaimDelete, corev1.PersistentVolumeReclaimRecycle, corev1.PersistentVolumeReclaimRetain)
	oneOfIfSet(&p, specPath, "volumeMode", spec.VolumeMode, corev1.PersistentVolumeBlock, corev1.PersistentVolumeFilesystem)
	p.formatIfSet(specPath, "storageClassName", spec.StorageClassName, isDNSSubdomain)
	if class := spec.VolumeAttributesClassName; class != nil {
		p.formatOf(specPath, "volumeAttributesClassName", *class, isDNSSubdomain)
		p.needAny(specPath, "csi", count(spec.CSI != nil))
	}
	if affinity := spec.NodeAffinity; affinity != nil && affinity.Required == nil {
		p.add(field.Required(specPath.Child("nodeAffinity", "required"), "must specify required node constraints"))
	} else if affinity != nil {
		p.nodeSelector(specPath.Child("nodeAffinity", "required"), affinity.Required)
	}
	p.oneSource(specPath, pointersSet(&spec.PersistentVolumeSource))
	p.persistentSource(volume.Name, spec)
	if old != nil {
		p.volumeUpdate(spec, &old.Spec)
	}
	return p.list()
}

func (p *problems) persistentSource(name string, spec *corev1.PersistentVolumeSpec) {
	switch {
	case spec.CSI != nil:
		at, csi := specPath.Child("csi"), spec.CSI
		p.formatOf(at, "driver", csi.Driver, isDriverName)
		p.need(at, "volumeHandle", csi.VolumeHandle)
		p.secretReference(at, "controllerPublishSecretRef", csi.ControllerPublishSecretRef)
		p.secretReference(at, "controllerExpandSecretRef", csi.ControllerExpandSecretRef)
		p.secretReference(at, "nodePublishSecretRef", csi.NodePublishSecretRef)
		p.secretReference(at, "nodeExpandSecretRef", csi.NodeExpandSecretRef)
	case spec.HostPath != nil:
		p.hostPath(specPath.Child("hostPath"), spec.HostPath)
		recycled := spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRecycle
		p.forbid(specPath, "persistentVolumeReclaimPolicy", recycled && path.Clean(spec.HostPath.Path) == "/",
			"may not be 'recycle' for a hostPath mount of '/'")
	case spec.Local != nil:
		p.formatOf(specPath, "local.path", spec.Local.Path, hasNoBacksteps)
		if spec.NodeAffinity == nil {
			p.add(field.Required(specPath.Child("nodeAffinity"), "Local volume requires node affinity"))
		}
	default:
		p.inTreeSource(specPath, name, asPodSource(&spec.PersistentVolumeSource))
		p.sourceNamespaces(spec)
	}
}

// sourceNamespaces checks what the built-in drivers need only in a PersistentVolume, which has no namespace.
func (p *problems) sourceNamespaces(spec *corev1.PersistentVolumeSpec) {
	switch {
	case spec.Glusterfs != nil && spec.Glusterfs.EndpointsNamespace != nil:
		p.formatOf(specPath, "glusterfs.endpointsNamespace", *spec.Glusterfs.EndpointsNamespace, isDNSLabel)
	case spec.AzureFile != nil && spec.AzureFile.SecretNamespace != nil:
		p.need(specPath, "azureFile.secretNamespace", *spec.AzureFile.SecretNamespace)
	case spec.ISCSI != nil && spec.ISCSI.SecretRef != nil:
		p.need(specPath, "iscsi.secretRef.name", spec.ISCSI.SecretRef.Name)
	case spec.Cinder != nil && spec.Cinder.SecretRef != nil:
		p.need(specPath, "cinder.secretRef.namespace", spec.Cinder.SecretRef.Namespace)
	case spec.StorageOS != nil && spec.StorageOS.SecretRef != nil:
		p.need(specPath, "storageos.secretRef.name", spec.StorageOS.SecretRef.Name)
		p.need(specPath, "storageos.secretRef.namespace", spec.StorageOS.SecretRef.Namespace)
	}
}

func (p *problems) secretReference(path *field.Path, name string, secret *corev1.SecretReference) {
	if secret != nil {
		p.formatOf(path.Child(name), "name", secret.Name, isDNSSubdomain)
		p.formatOf(path.Child(name), "namespace", secret.Namespace, isDNSLabel)
	}
}

func (p *problems) volumeUpdate(spec, old *corev1.PersistentVolumeSpec) {
	source := spec.PersistentVolumeSource
	if source.CSI != nil && old.CSI != nil && old.CSI.ControllerExpandSecretRef == nil {
		source.CSI = new(*source.CSI)
		source.CSI.ControllerExpandSecretRef = nil // It may be set once.
	}
	p.forbid(specPath, "persistentvolumesource", !kind.Same(&source, &old.PersistentVolumeSource),
		"spec.persistentvolumesource is immutable after creation")
	p.forbid(specPath, "volumeMode", *spec.VolumeMode != *old.VolumeMode, "field is immutable")
	if old.NodeAffinity != nil {
		p.immutable(specPath.Child("nodeAffinity"), spec.NodeAffinity, old.NodeAffinity)
	}
	p.forbid(specPath, "volumeAttributesClassName", old.VolumeAttributesClassName != nil && spec.VolumeAttributesClassName == nil,
		"update from non-nil value to nil is forbidden")
}
