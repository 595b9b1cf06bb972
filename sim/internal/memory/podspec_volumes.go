package memory

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	maxFileMode                  = 0o777
	minTokenLife, maxTokenLife   = 600, 1 << 32
	conflictingPaths, noSuchType = "conflicting duplicate paths", "must specify a volume type"
)

func hasNoBacksteps(name string) []string {
	if strings.Contains(name, "..") && slices.Contains(strings.Split(name, "/"), "..") {
		return []string{"must not contain '..'"}
	}
	return nil
}

func isDescendingPath(name string) []string {
	if path.IsAbs(name) {
		return []string{"must be a relative path"}
	}
	return hasNoBacksteps(name)
}

// isFilePath is the format of a file in a volume, where names that start with two dots are the kubelet's.
func isFilePath(name string) []string {
	if strings.HasPrefix(name, "..") {
		return []string{"must not start with '..'"}
	}
	return isDescendingPath(name)
}

func (p *problems) volumes(spec *field.Path, volumes []corev1.Volume) {
	for i := range volumes {
		v, at := &volumes[i], spec.Child("volumes").Index(i)
		p.formatOf(at, "name", v.Name, isDNSLabel)
		if volumeNamed(volumes[:i], v.Name) != nil {
			p.add(field.Duplicate(at.Child("name"), v.Name))
		}
		p.oneSource(at, pointersSet(&v.VolumeSource))
		p.volumeSource(at, v)
	}
}

func (p *problems) oneSource(path *field.Path, sources int) {
	if sources == 0 {
		p.add(field.Required(path, noSuchType))
	} else if sources > 1 {
		p.add(field.Forbidden(path, "may not specify more than 1 volume type"))
	}
}

func (p *problems) volumeSource(path *field.Path, v *corev1.Volume) {
	switch {
	case v.EmptyDir != nil:
		if limit := v.EmptyDir.SizeLimit; limit != nil && limit.Sign() < 0 {
			p.add(field.Forbidden(path.Child("emptyDir", "sizeLimit"), "SizeLimit field must be a valid resource quantity"))
		}
	case v.ConfigMap != nil:
		p.keyedFiles(path.Child("configMap"), "name", v.ConfigMap.Name, v.ConfigMap.Items, v.ConfigMap.DefaultMode)
	case v.Secret != nil:
		p.keyedFiles(path.Child("secret"), "secretName", v.Secret.SecretName, v.Secret.Items, v.Secret.DefaultMode)
	case v.PersistentVolumeClaim != nil:
		p.need(path.Child("persistentVolumeClaim"), "claimName", v.PersistentVolumeClaim.ClaimName)
	case v.HostPath != nil:
		p.hostPath(path.Child("hostPath"), v.HostPath)
	case v.DownwardAPI != nil:
		inRange(p, path.Child("downwardAPI"), "defaultMode", v.DownwardAPI.DefaultMode, 0, maxFileMode)
		p.downwardFiles(path.Child("downwardAPI"), v.DownwardAPI.Items)
	case v.Projected != nil:
		p.projected(path.Child("projected"), v.Projected)
	case v.Ephemeral != nil:
		p.ephemeral(path.Child("ephemeral", "volumeClaimTemplate"), v.Ephemeral.VolumeClaimTemplate)
	case v.CSI != nil:
		p.formatOf(path.Child("csi"), "driver", v.CSI.Driver, isDriverName)
		if secret := v.CSI.NodePublishSecretRef; secret != nil {
			p.formatOf(path.Child("csi", "nodePublishSecretRef"), "name", secret.Name, isDNSSubdomain)
		}
	case v.GitRepo != nil:
		p.need(path.Child("gitRepo"), "repository", v.GitRepo.Repository)
		p.formatIfSet(path.Child("gitRepo"), "directory", v.GitRepo.Directory, isDescendingPath)
	default:
		p.inTreeSource(path, v.Name, &v.VolumeSource)
	}
}

func (p *problems) hostPath(path *field.Path, source *corev1.HostPathVolumeSource) {
	p.formatOf(path, "path", source.Path, hasNoBacksteps)
	oneOfIfSet(p, path, "type", source.Type, corev1.HostPathUnset, corev1.HostPathBlockDev, corev1.HostPathCharDev,
		corev1.HostPathDirectory, corev1.HostPathDirectoryOrCreate, corev1.HostPathFile, corev1.HostPathFileOrCreate, corev1.HostPathSocket)
}

// keyedFiles checks the files that come from a ConfigMap or a Secret.
func (p *problems) keyedFiles(path *field.Path, nameField, name string, items []corev1.KeyToPath, mode *int32) {
	p.need(path, nameField, name)
	inRange(p, path, "defaultMode", mode, 0, maxFileMode)
	for i, item := range items {
		at := path.Child("items").Index(i)
		p.need(at, "key", item.Key)
		p.formatOf(at, "path", item.Path, isFilePath)
		inRange(p, at, "mode", item.Mode, 0, maxFileMode)
	}
}

func (p *problems) downwardFiles(path *field.Path, items []corev1.DownwardAPIVolumeFile) {
	for i, item := range items {
		at := path.Child("items").Index(i)
		p.formatOf(at, "path", item.Path, isFilePath)
		inRange(p, at, "mode", item.Mode, 0, maxFileMode)
		switch {
		case (item.FieldRef == nil) == (item.ResourceFieldRef == nil):
			p.add(field.Required(at, "exactly one of fieldRef and resourceFieldRef is required"))
		case item.FieldRef != nil:
			p.fieldRef(at.Child("fieldRef"), item.FieldRef, fileFields)
		default:
			p.need(at.Child("resourceFieldRef"), "containerName", item.ResourceFieldRef.ContainerName)
			p.resourceFieldRef(at.Child("resourceFieldRef"), item.ResourceFieldRef)
		}
	}
}

func (p *problems) projected(path *field.Path, volume *corev1.ProjectedVolumeSource) {
	inRange(p, path, "defaultMode", volume.DefaultMode, 0, maxFileMode)
	var files []string
	claim := func(at *field.Path, file string) {
		if slices.Contains(files, file) {
			p.add(field.Invalid(at, file, conflictingPaths))
		}
		files = append(files, file)
	}
	keyed := func(at *field.Path, name string, items []corev1.KeyToPath) {
		p.keyedFiles(at, "name", name, items, nil)
		for _, item := range items {
			claim(at, item.Path)
		}
	}
	for i, source := range volume.Sources {
		switch at := path.Child("sources").Index(i); {
		case pointersSet(&source) > 1:
			p.add(field.Forbidden(at, "may not specify more than 1 volume type per source"))
		case source.Secret != nil:
			keyed(at.Child("secret"), source.Secret.Name, source.Secret.Items)
		case source.ConfigMap != nil:
			keyed(at.Child("configMap"), source.ConfigMap.Name, source.ConfigMap.Items)
		case source.DownwardAPI != nil:
			p.downwardFiles(at.Child("downwardAPI"), source.DownwardAPI.Items)
			for _, item := range source.DownwardAPI.Items {
				claim(at.Child("downwardAPI"), item.Path)
			}
		case source.ServiceAccountToken != nil:
			at, token := at.Child("serviceAccountToken"), source.ServiceAccountToken
			inRange(p, at, "expirationSeconds", token.ExpirationSeconds, minTokenLife, maxTokenLife)
			p.formatOf(at, "path", token.Path, isFilePath)
		}
	}
}

func (p *problems) ephemeral(path *field.Path, template *corev1.PersistentVolumeClaimTemplate) {
	if template == nil {
		p.add(field.Required(path, ""))
		return
	}
	p.labelsAndAnnotations(path.Child("metadata"), &template.ObjectMeta)
	allowed := metav1.ObjectMeta{Labels: template.Labels, Annotations: template.Annotations}
	p.forbid(path, "metadata", allowed.Size() != template.ObjectMeta.Size(), "may have only labels and annotations")
	p.claimSpec(path.Child("spec"), &template.Spec)
}

// ephemeralClaimNames checks the names that a pod's ephemeral volumes will give their claims.
func (p *problems) ephemeralClaimNames(pod *corev1.Pod) {
	for i := range pod.Spec.Volumes {
		if pod.Spec.Volumes[i].Ephemeral == nil {
			continue
		}
		name, at := pod.Name+"-"+pod.Spec.Volumes[i].Name, specPath.Child("volumes").Index(i)
		p.formatOf(at, "name", name, isDNSSubdomain)
		if slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == name
		}) {
			p.add(field.Invalid(at, name, "must not reference a PVC that gets created for an ephemeral volume"))
		}
	}
}
