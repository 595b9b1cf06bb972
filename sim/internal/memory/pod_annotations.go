package memory

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// Security profiles were annotations before they were fields, and manifests still have them.
const (
	appArmorPrefix   = "container.apparmor.security.beta.kubernetes.io/"
	seccompPrefix    = "container.seccomp.security.alpha.kubernetes.io/"
	podSeccompKey    = "seccomp.security.alpha.kubernetes.io/pod"
	localProfile     = "localhost/"
	runtimeProfile   = "runtime/default"
	noProfile        = "unconfined"
	profileMustMatch = "the profile in the annotation and in the field must match"
)

var deletionCost = regexp.MustCompile(`^(0|-\d+|[1-9]\d*)$`)

// podAnnotations checks those that mean something to Kubernetes. The path is that of a pod or of a template.
func (p *problems) podAnnotations(path *field.Path, annotations map[string]string, spec *corev1.PodSpec) {
	for key, value := range annotations {
		if message := annotationMistake(key, value, spec); message != "" {
			p.add(field.Invalid(path.Child("metadata", "annotations").Key(key), value, message))
		}
	}
}

func annotationMistake(key, value string, spec *corev1.PodSpec) string {
	switch {
	case key == corev1.MirrorPodAnnotationKey && spec.NodeName == "":
		return "must set spec.nodeName if mirror pod annotation is set"
	case key == corev1.PodDeletionCost:
		if _, err := strconv.ParseInt(value, 10, 32); err != nil || !deletionCost.MatchString(value) {
			return "must be a 32bit integer"
		}
	case key == podSeccompKey:
		return seccompMistake(value, spec.SecurityContext.SeccompProfile)
	case strings.HasPrefix(key, seccompPrefix):
		security, _ := securityOf(spec, strings.TrimPrefix(key, seccompPrefix))
		return seccompMistake(value, security.SeccompProfile)
	case strings.HasPrefix(key, appArmorPrefix):
		return appArmorMistake(strings.TrimPrefix(key, appArmorPrefix), value, spec)
	}
	return ""
}

func securityOf(spec *corev1.PodSpec, container string) (security corev1.SecurityContext, found bool) {
	for c := range containersOf(spec) {
		if c.Name == container {
			return ptr.Deref(c.SecurityContext, security), true
		}
	}
	return security, false
}

// profileIn returns the type of the profile that an annotation names, or "", and the name of a local one.
func profileIn(value string) (sort string, local *string) {
	if name, isLocal := strings.CutPrefix(value, localProfile); isLocal {
		return "Localhost", &name
	}
	return map[string]string{runtimeProfile: "RuntimeDefault", noProfile: "Unconfined"}[value], nil
}

func seccompMistake(value string, given *corev1.SeccompProfile) string {
	if value == "docker/default" {
		value = runtimeProfile
	}
	sort, local := profileIn(value)
	switch {
	case sort == "" || len(isDescendingPath(ptr.Deref(local, ""))) > 0:
		return "must be a valid seccomp profile"
	case given != nil && (string(given.Type) != sort || !ptr.Equal(given.LocalhostProfile, local)):
		return profileMustMatch
	}
	return ""
}

func appArmorMistake(container, value string, spec *corev1.PodSpec) string {
	security, found := securityOf(spec, container)
	given := security.AppArmorProfile
	orDefault(&given, spec.SecurityContext.AppArmorProfile)
	sort, local := profileIn(value)
	switch {
	case !found:
		return "container not found"
	case sort == "" && value != "":
		return "invalid AppArmor profile name"
	case given != nil && (string(given.Type) != sort || !ptr.Equal(given.LocalhostProfile, local)):
		return profileMustMatch
	}
	return ""
}

// adoptAppArmorAnnotations gives a new pod's containers the profiles that its annotations name.
func adoptAppArmorAnnotations(pod *corev1.Pod) {
	spec := &pod.Spec
	if len(pod.Annotations) == 0 || (spec.OS != nil && spec.OS.Name == corev1.Windows) {
		return
	}
	for _, containers := range [...]*[]corev1.Container{&spec.InitContainers, &spec.Containers} {
		for i := range *containers {
			value := pod.Annotations[appArmorPrefix+(*containers)[i].Name]
			if value == "" {
				continue
			}
			sort, local := profileIn(value)
			named := &corev1.AppArmorProfile{Type: corev1.AppArmorProfileType(sort), LocalhostProfile: local}
			valid := sort != "" && (local == nil || len(isAppArmorName(*local)) == 0)
			if valid && !equality.Semantic.DeepEqual(named, spec.SecurityContext.AppArmorProfile) {
				*containers = slices.Clone(*containers)
				security := ptr.Deref((*containers)[i].SecurityContext, corev1.SecurityContext{})
				orDefault(&security.AppArmorProfile, named)
				(*containers)[i].SecurityContext = &security
			}
		}
	}
}

// fixedAnnotations checks those that an update of a pod may not add, change or remove.
func (p *problems) fixedAnnotations(annotations, old map[string]string) {
	for _, either := range [...]map[string]string{annotations, old} {
		for key := range either {
			if key != corev1.MirrorPodAnnotationKey && !strings.HasPrefix(key, appArmorPrefix) {
				continue
			}
			value, has := annotations[key]
			before, had := old[key]
			if has != had || value != before {
				p.add(field.Forbidden(metadataPath.Child("annotations").Key(key), "may not be added, removed or updated"))
			}
		}
	}
}
