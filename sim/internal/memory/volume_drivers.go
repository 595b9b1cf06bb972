package memory

import (
	"net"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	formats "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// This file has the storage drivers that are built into Kubernetes, which pods and PersistentVolumes can both name.

const maxUnit, maxISCSIName, maxTenant = 255, 64, 64

var iscsiName = regexp.MustCompile(`^(iqn\.\d{4}-\d{2}\.[[:alnum:]-.]+:[^,;*&$|\s]+|eui.[[:alnum:]]{16}|naa.[[:alnum:]]{32})$`)

func isDriverName(name string) []string {
	if len(name) > formats.DNS1123LabelMaxLength {
		return []string{formats.MaxLenError(formats.DNS1123LabelMaxLength)}
	}
	return isDNSSubdomain(strings.ToLower(name))
}

func isISCSIName(name string) []string {
	if !iscsiName.MatchString(name) {
		return []string{"must be valid format starting with iqn, eui, or naa"}
	}
	return nil
}

func defaultRBD(pool, user, keyring *string) {
	orDefault(pool, "rbd")
	orDefault(user, "admin")
	orDefault(keyring, "/etc/ceph/keyring")
}

func defaultScaleIO(mode, fileSystem *string) {
	orDefault(mode, "ThinProvisioned")
	orDefault(fileSystem, "xfs")
}

func defaultAzureDisk(disk *corev1.AzureDiskVolumeSource) {
	orNew(&disk.CachingMode, corev1.AzureDataDiskCachingReadWrite)
	orNew(&disk.Kind, corev1.AzureSharedBlobDisk)
	orNew(&disk.FSType, "ext4")
	orNew(&disk.ReadOnly, false)
}

// asPodSource returns what a PersistentVolume's source has in common with a pod's.
func asPodSource(s *corev1.PersistentVolumeSource) *corev1.VolumeSource {
	v := &corev1.VolumeSource{
		GCEPersistentDisk: s.GCEPersistentDisk, AWSElasticBlockStore: s.AWSElasticBlockStore, NFS: s.NFS, FC: s.FC,
		Flocker: s.Flocker, VsphereVolume: s.VsphereVolume, Quobyte: s.Quobyte, AzureDisk: s.AzureDisk,
		PhotonPersistentDisk: s.PhotonPersistentDisk, PortworxVolume: s.PortworxVolume,
	}
	local := func(secret *corev1.SecretReference) *corev1.LocalObjectReference {
		if secret == nil {
			return nil
		}
		return &corev1.LocalObjectReference{Name: secret.Name}
	}
	switch {
	case s.Glusterfs != nil:
		v.Glusterfs = &corev1.GlusterfsVolumeSource{EndpointsName: s.Glusterfs.EndpointsName, Path: s.Glusterfs.Path}
	case s.RBD != nil:
		v.RBD = &corev1.RBDVolumeSource{CephMonitors: s.RBD.CephMonitors, RBDImage: s.RBD.RBDImage}
	case s.ISCSI != nil:
		v.ISCSI = &corev1.ISCSIVolumeSource{
			TargetPortal: s.ISCSI.TargetPortal, IQN: s.ISCSI.IQN, Lun: s.ISCSI.Lun, InitiatorName: s.ISCSI.InitiatorName,
			DiscoveryCHAPAuth: s.ISCSI.DiscoveryCHAPAuth, SessionCHAPAuth: s.ISCSI.SessionCHAPAuth, SecretRef: local(s.ISCSI.SecretRef),
		}
	case s.Cinder != nil:
		v.Cinder = &corev1.CinderVolumeSource{VolumeID: s.Cinder.VolumeID, SecretRef: local(s.Cinder.SecretRef)}
	case s.CephFS != nil:
		v.CephFS = &corev1.CephFSVolumeSource{Monitors: s.CephFS.Monitors}
	case s.FlexVolume != nil:
		v.FlexVolume = &corev1.FlexVolumeSource{Driver: s.FlexVolume.Driver, Options: s.FlexVolume.Options}
	case s.AzureFile != nil:
		v.AzureFile = &corev1.AzureFileVolumeSource{SecretName: s.AzureFile.SecretName, ShareName: s.AzureFile.ShareName}
	case s.ScaleIO != nil:
		v.ScaleIO = &corev1.ScaleIOVolumeSource{Gateway: s.ScaleIO.Gateway, System: s.ScaleIO.System, VolumeName: s.ScaleIO.VolumeName}
	case s.StorageOS != nil:
		v.StorageOS = &corev1.StorageOSVolumeSource{VolumeName: s.StorageOS.VolumeName, VolumeNamespace: s.StorageOS.VolumeNamespace}
	}
	return v
}

func (p *problems) inTreeSource(path *field.Path, name string, v *corev1.VolumeSource) {
	switch {
	case v.NFS != nil:
		p.need(path, "nfs.server", v.NFS.Server)
		p.forbid(path, "nfs.path", !strings.HasPrefix(v.NFS.Path, "/"), "must be an absolute path")
	case v.ISCSI != nil:
		p.iscsi(path.Child("iscsi"), name, v.ISCSI)
	case v.FC != nil:
		p.fibreChannel(path.Child("fc"), v.FC)
	case v.Glusterfs != nil:
		p.need(path, "glusterfs.endpoints", v.Glusterfs.EndpointsName)
		p.need(path, "glusterfs.path", v.Glusterfs.Path)
	case v.RBD != nil:
		p.needAny(path, "rbd.monitors", len(v.RBD.CephMonitors))
		p.need(path, "rbd.image", v.RBD.RBDImage)
	case v.CephFS != nil:
		p.needAny(path, "cephfs.monitors", len(v.CephFS.Monitors))
	case v.FlexVolume != nil:
		p.need(path, "flexVolume.driver", v.FlexVolume.Driver)
		for key := range v.FlexVolume.Options {
			domain, _, _ := strings.Cut("."+strings.ToLower(key), "/")
			p.forbid(path, "flexVolume.options", strings.HasSuffix(domain, ".kubernetes.io") || strings.HasSuffix(domain, ".k8s.io"),
				"kubernetes.io and k8s.io namespaces are reserved")
		}
	case v.Flocker != nil:
		p.forbid(path, "flocker", (v.Flocker.DatasetName == "") == (v.Flocker.DatasetUUID == ""),
			"exactly one of datasetName and datasetUUID is required")
		p.forbid(path, "flocker.datasetName", strings.Contains(v.Flocker.DatasetName, "/"), "must not contain '/'")
	case v.Quobyte != nil:
		p.need(path, "quobyte.volume", v.Quobyte.Volume)
		p.forbid(path, "quobyte.tenant", len(v.Quobyte.Tenant) > maxTenant, "may not exceed a length of 64 characters")
		for address := range strings.SplitSeq(v.Quobyte.Registry, ",") {
			_, _, err := net.SplitHostPort(address)
			p.forbid(path, "quobyte.registry", err != nil, "must be a host:port pair or multiple pairs separated by commas")
		}
	case v.ScaleIO != nil:
		p.need(path, "scaleIO.gateway", v.ScaleIO.Gateway)
		p.need(path, "scaleIO.system", v.ScaleIO.System)
		p.need(path, "scaleIO.volumeName", v.ScaleIO.VolumeName)
	case v.StorageOS != nil:
		p.formatOf(path, "storageos.volumeName", v.StorageOS.VolumeName, isDNSLabel)
		p.formatIfSet(path, "storageos.volumeNamespace", v.StorageOS.VolumeNamespace, isDNSLabel)
		p.secretName(path, "storageos", v.StorageOS.SecretRef)
	default:
		p.cloudDisk(path, v)
	}
}

func (p *problems) cloudDisk(path *field.Path, v *corev1.VolumeSource) {
	switch {
	case v.GCEPersistentDisk != nil:
		p.need(path, "gcePersistentDisk.pdName", v.GCEPersistentDisk.PDName)
		inRange(p, path, "gcePersistentDisk.partition", &v.GCEPersistentDisk.Partition, 0, maxUnit)
	case v.AWSElasticBlockStore != nil:
		p.need(path, "awsElasticBlockStore.volumeID", v.AWSElasticBlockStore.VolumeID)
		inRange(p, path, "awsElasticBlockStore.partition", &v.AWSElasticBlockStore.Partition, 0, maxUnit)
	case v.Cinder != nil:
		p.need(path, "cinder.volumeID", v.Cinder.VolumeID)
		p.secretName(path, "cinder", v.Cinder.SecretRef)
	case v.AzureFile != nil:
		p.need(path, "azureFile.secretName", v.AzureFile.SecretName)
		p.need(path, "azureFile.shareName", v.AzureFile.ShareName)
	case v.AzureDisk != nil:
		p.azureDisk(path.Child("azureDisk"), v.AzureDisk)
	case v.VsphereVolume != nil:
		p.need(path, "vsphereVolume.volumePath", v.VsphereVolume.VolumePath)
	case v.PhotonPersistentDisk != nil:
		p.need(path, "photonPersistentDisk.pdID", v.PhotonPersistentDisk.PdID)
	case v.PortworxVolume != nil:
		p.need(path, "portworxVolume.volumeID", v.PortworxVolume.VolumeID)
	}
}

func (p *problems) secretName(path *field.Path, source string, secret *corev1.LocalObjectReference) {
	if secret != nil {
		p.need(path.Child(source, "secretRef"), "name", secret.Name)
	}
}

func (p *problems) iscsi(path *field.Path, volume string, s *corev1.ISCSIVolumeSource) {
	p.need(path, "targetPortal", s.TargetPortal)
	p.formatOf(path, "iqn", s.IQN, isISCSIName)
	inRange(p, path, "lun", &s.Lun, 0, maxUnit)
	if (s.DiscoveryCHAPAuth || s.SessionCHAPAuth) && s.SecretRef == nil {
		p.add(field.Required(path.Child("secretRef"), ""))
	}
	if s.InitiatorName != nil {
		p.formatOf(path, "initiatorName", *s.InitiatorName, isISCSIName)
		p.forbid(path, "targetPortal", len(volume+":"+s.TargetPortal) > maxISCSIName,
			"Total length of <volume name>:<iscsi.targetPortal> must be under 64 characters if iscsi.initiatorName is specified.")
	}
}

func (p *problems) fibreChannel(path *field.Path, s *corev1.FCVolumeSource) {
	p.forbid(path, "targetWWNs", (len(s.TargetWWNs) == 0) == (len(s.WWIDs) == 0), "must specify either targetWWNs or wwids, but not both")
	if len(s.TargetWWNs) > 0 {
		p.needAny(path, "lun", count(s.Lun != nil))
		inRange(p, path, "lun", s.Lun, 0, maxUnit)
	}
}

func (p *problems) azureDisk(path *field.Path, disk *corev1.AzureDiskVolumeSource) {
	p.need(path, "diskName", disk.DiskName)
	oneOfIfSet(p, path, "cachingMode", disk.CachingMode,
		corev1.AzureDataDiskCachingNone, corev1.AzureDataDiskCachingReadOnly, corev1.AzureDataDiskCachingReadWrite)
	oneOfIfSet(p, path, "kind", disk.Kind, corev1.AzureDedicatedBlobDisk, corev1.AzureManagedDisk, corev1.AzureSharedBlobDisk)
	prefix := "https://"
	if ptr.Deref(disk.Kind, "") == corev1.AzureManagedDisk {
		prefix = "/subscriptions/"
	}
	if !strings.HasPrefix(disk.DataDiskURI, prefix) {
		p.add(field.Invalid(path.Child("diskURI"), disk.DataDiskURI, "must start with "+prefix))
	}
}
