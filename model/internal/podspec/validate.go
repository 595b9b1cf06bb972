package podspec

import (
	"errors"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
)

// validate applies Juju's rules, and those of Kubernetes that a value from config can easily break.
func (s *Spec) validate(root document.Node) {
	if !slices.ContainsFunc(s.Containers, func(c Container) bool { return !c.Init }) {
		root.Errorf("a podspec needs at least one container")
	}
	names, sets := map[string]bool{}, map[string]FileSet{}
	for i := range s.Containers {
		c := &s.Containers[i]
		if checkName(c.Node, "container", c.Name); names[c.Name] {
			c.Errorf("there are two containers named %q", c.Name)
		}
		names[c.Name] = true
		if c.Image == "" && c.ImageDetails.ImagePath == "" {
			c.Errorf("container %q needs an image or imageDetails.imagePath", c.Name)
		}
		c.Field("imagePullPolicy").OneOf("Always", "IfNotPresent", "Never")
		c.validatePorts()
		s.validateFileSets(c, sets)
	}
	s.Service.validate()
	declared := map[[2]string]bool{}
	declare := func(at document.Node, what, name string) {
		if name == "" {
			at.Errorf("a %s needs a name", what)
		} else if declared[[2]string{what, name}] {
			at.Errorf("there are two %ss named %q", what, name)
		}
		if declared[[2]string{what, name}] = true; name != "" {
			checkObjectName(at, name)
		}
	}
	for _, account := range s.Accounts {
		if account.validate(); account.Name != "" {
			declare(account.Node, "service account", account.Name)
		}
	}
	for _, secret := range s.Secrets {
		declare(secret.Node, "secret", secret.Name)
	}
	for _, service := range s.Services {
		declare(service.Node, "service", service.Name)
		checkLabels(service.Node, service.Labels)
	}
	for _, name := range slices.Sorted(maps.Keys(s.ConfigMaps)) {
		checkObjectName(root.Field("configMaps"), name)
	}
	checkLabels(root.Field("kubernetesResources").Field("pod"), s.Pod.Labels)
}

func (c *Container) validatePorts() {
	for _, port := range c.Ports {
		switch at := c.Field("ports"); {
		case port.ContainerPort < 0 || port.ContainerPort > 65535:
			at.Errorf("port %d of container %q is not between 1 and 65535", port.ContainerPort, c.Name)
		case !slices.Contains([]corev1.Protocol{"", corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP}, port.Protocol):
			at.Errorf("the protocol of a port must be TCP, UDP or SCTP, not %q", port.Protocol)
		case port.Name != "" && len(validation.IsValidPortName(port.Name)) > 0:
			at.Errorf("the port name %q must be at most 15 lower-case letters, digits and inner hyphens", port.Name)
		}
	}
}

func checkName(at document.Node, what, name string) {
	if name == "" {
		at.Errorf("a %s needs a name", what)
	} else if len(validation.IsDNS1123Label(name)) > 0 {
		at.Errorf("the %s name %q must be at most 63 lower-case letters, digits and inner hyphens", what, name)
	}
}

func (s *Spec) validateFileSets(c *Container, inPod map[string]FileSet) {
	paths := map[string]bool{}
	for _, set := range c.FileSets {
		checkName(set.Node, "file set", set.Name)
		if set.MountPath == "" {
			set.Errorf("file set %q needs a mountPath", set.Name)
		} else if paths[set.MountPath] {
			set.Errorf("container %q mounts two file sets at %s", c.Name, set.MountPath)
		}
		paths[set.MountPath] = true
		s.validateSource(set)

		source := set
		source.Node, source.MountPath = document.Node{}, ""
		if earlier, ok := inPod[set.Name]; ok && !reflect.DeepEqual(earlier, source) {
			set.Errorf("two file sets named %q have different sources", set.Name)
		}
		inPod[set.Name] = source
	}
}

func (s *Spec) validateSource(set FileSet) {
	sources := []bool{len(set.FileMap) > 0, len(set.Files) > 0, set.HostPath != nil, set.EmptyDir != nil, set.ConfigMap != nil, set.Secret != nil}
	if len(slices.DeleteFunc(sources, func(given bool) bool { return !given })) != 1 {
		set.Errorf("file set %q needs exactly one source of files", set.Name)
	}
	files := slices.Clone(set.Files)
	for _, path := range slices.Sorted(maps.Keys(set.FileMap)) {
		files = append(files, File{Path: path, Content: set.FileMap[path]})
	}
	for _, file := range files {
		if file.Path == "" || file.Content == "" {
			set.Errorf("file %q of file set %q needs a path and content", file.Path, set.Name)
		}
	}
	if set.HostPath != nil && set.HostPath.Path == "" {
		set.Errorf("hostPath of file set %q needs a path", set.Name)
	}
	if set.ConfigMap != nil && !slices.Contains(slices.Collect(maps.Keys(s.ConfigMaps)), set.ConfigMap.Name) {
		set.Errorf("file set %q mounts the ConfigMap %q, which the spec does not declare", set.Name, set.ConfigMap.Name)
	}
	if set.Secret != nil && !slices.ContainsFunc(s.Secrets, func(secret Secret) bool { return secret.Name == set.Secret.Name }) {
		set.Errorf("file set %q mounts the Secret %q, which the spec does not declare", set.Name, set.Secret.Name)
	}
}

func (s ServiceSettings) validate() {
	if s.ScalePolicy != "" {
		s.Field("scalePolicy").OneOf("parallel", "serial")
	}
	switch strategy := s.UpdateStrategy; {
	case strategy == nil:
	case !slices.Contains([]string{"RollingUpdate", "Recreate", "OnDelete"}, strategy.Type):
		strategy.Errorf("updateStrategy needs a type: RollingUpdate, Recreate or OnDelete")
	case strategy.RollingUpdate == nil:
	case strategy.RollingUpdate.Partition != nil && (strategy.RollingUpdate.MaxSurge != nil || strategy.RollingUpdate.MaxUnavailable != nil):
		strategy.Errorf("partition cannot be given with maxSurge or maxUnavailable")
	}
}

// CheckFor applies the rules that depend on the application.
func (s *Spec) CheckFor(application string, workload *kind.Kind) error {
	var errs []error
	for _, service := range s.Services {
		if service.Name == application {
			errs = append(errs, service.Problem("a declared Service cannot have the application's own name"))
		}
	}
	if strategy := s.Service.UpdateStrategy; strategy != nil {
		other := map[bool]string{true: "Recreate", false: "OnDelete"}[workload == kind.Deployment]
		if strategy.Type != "RollingUpdate" && strategy.Type != other {
			errs = append(errs, strategy.Problem("the updateStrategy of a "+workload.Kind+" must be RollingUpdate or "+other))
		}
	}
	return errors.Join(errs...)
}

func (a Account) validate() {
	if len(a.Roles) == 0 {
		a.Errorf("a service account needs a role")
	}
	names := map[string]bool{}
	for _, role := range a.Roles {
		switch {
		case len(role.Rules) == 0:
			a.Errorf("a role needs rules")
		case (role.Name == "") != (a.Roles[0].Name == ""):
			a.Errorf("either all of an account's roles have names, or none")
		case role.Name != "" && names[role.Name]:
			a.Errorf("there are two roles named %q", role.Name)
		}
		names[role.Name] = true
	}
}

// Cause returns the first thing wrong with a spec, without the file's name: a run must not depend on where its files lie.
func Cause(err error) string {
	var problem *document.Error
	if errors.As(err, &problem) {
		return problem.Cause
	}
	return err.Error()
}
