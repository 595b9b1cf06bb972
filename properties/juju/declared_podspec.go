package juju

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim/kind"
)

// declaredByPodspec is one function, since only package model can name a spec's types.
func (app *application) declaredByPodspec(units int) *declared {
	spec, _ := app.charm.Spec(app.charm.SpecValues(app.Name, units, app.checkedConfig())) // An invalid one is a lasting cause.
	d := &declared{workload: app.charm.WorkloadKind().New()}

	*kind.Template(d.workload) = corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: spec.Pod.Labels, Annotations: spec.Pod.Annotations},
		Spec: corev1.PodSpec{
			TerminationGracePeriodSeconds: spec.Pod.TerminationGracePeriodSeconds, SecurityContext: spec.Pod.SecurityContext,
			DNSPolicy: spec.Pod.DNSPolicy, HostNetwork: spec.Pod.HostNetwork, HostPID: spec.Pod.HostPID,
			PriorityClassName: spec.Pod.PriorityClassName,
		},
	}
	var strategy string
	var rolling appsv1.RollingUpdateDeployment
	var partition *int32
	if s := spec.Service.UpdateStrategy; s != nil {
		strategy = s.Type
		if r := s.RollingUpdate; r != nil {
			rolling.MaxUnavailable, rolling.MaxSurge, partition = r.MaxUnavailable, r.MaxSurge, r.Partition
		}
	}
	declareStrategy(d.workload, spec.Service.ScalePolicy, strategy, rolling, partition)

	var ports []corev1.ContainerPort
	for i := range spec.Containers {
		c := &spec.Containers[i]
		container := declaredContainer{init: c.Init, needsLogin: c.ImageDetails.Password != "", Container: corev1.Container{
			Name: c.Name, Image: cmp.Or(c.Image, c.ImageDetails.ImagePath), ImagePullPolicy: c.ImagePullPolicy,
			Command: c.Command, Args: c.Args, WorkingDir: c.WorkingDir,
			Env: sortedValues(c.Env), EnvFrom: sortedValues(c.EnvFrom),
			Ports:         slices.DeleteFunc(slices.Clone(c.Ports), func(p corev1.ContainerPort) bool { return p.ContainerPort == 0 }),
			LivenessProbe: c.LivenessProbe, ReadinessProbe: c.ReadinessProbe, StartupProbe: c.StartupProbe, SecurityContext: c.SecurityContext,
		}}
		for _, set := range c.FileSets {
			mount := declaredMount{path: set.MountPath, files: map[string]string{}, source: corev1.VolumeSource{HostPath: set.HostPath}}
			maps.Copy(mount.files, set.FileMap)
			for _, file := range set.Files {
				mount.files[file.Path] = file.Content
			}
			switch {
			case set.EmptyDir != nil:
				mount.source.EmptyDir = &corev1.EmptyDirVolumeSource{Medium: set.EmptyDir.Medium, SizeLimit: set.EmptyDir.SizeLimit}
			case set.ConfigMap != nil:
				mount.source.ConfigMap = &corev1.ConfigMapVolumeSource{Items: set.ConfigMap.Files}
				mount.source.ConfigMap.Name = set.ConfigMap.Name
			case set.Secret != nil:
				mount.source.Secret = &corev1.SecretVolumeSource{SecretName: set.Secret.Name, Items: set.Secret.Files}
			}
			container.mounts = append(container.mounts, mount)
		}
		d.containers, ports = append(d.containers, container), append(ports, container.Ports...)
	}
	first := &d.containers[slices.IndexFunc(d.containers, func(c declaredContainer) bool { return !c.init })]
	first.mounts = append(first.mounts, sortedValues(app.stores())...)
	if !spec.OmitService && app.charm.Service != "omit" {
		d.service = app.declaredService(ports, spec.Service.Annotations)
	}

	for _, name := range slices.Sorted(maps.Keys(spec.ConfigMaps)) {
		d.objects = append(d.objects, &corev1.ConfigMap{ObjectMeta: inModel(name, nil, nil), Data: spec.ConfigMaps[name]})
	}
	for _, s := range spec.Secrets {
		secret := &corev1.Secret{ObjectMeta: inModel(s.Name, nil, s.Annotations), Type: s.Type, Data: map[string][]byte{}}
		maps.Copy(secret.Data, s.Data)
		for key, value := range s.StringData {
			secret.Data[key] = []byte(value)
		}
		d.objects = append(d.objects, secret)
	}
	for _, s := range spec.Services {
		d.objects = append(d.objects, &corev1.Service{ObjectMeta: inModel(s.Name, s.Labels, s.Annotations), Spec: s.Spec})
	}
	for _, o := range spec.Objects {
		d.objects = append(d.objects, placeDeclared(o))
	}
	for _, a := range spec.Accounts {
		account := declaredAccount{name: a.Name, automount: a.AutomountToken}
		for _, role := range a.Roles {
			if role.Global {
				account.inCluster = append(account.inCluster, role.Rules...)
			} else {
				account.inModel = append(account.inModel, role.Rules...)
			}
		}
		d.accounts = append(d.accounts, account)
	}
	return d
}

func sortedValues[V corev1.EnvVar | corev1.EnvFromSource | declaredMount](byName map[string]V) (values []V) {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		values = append(values, byName[name])
	}
	return values
}

func declareStrategy(workload kind.Object, policy, strategy string, rolling appsv1.RollingUpdateDeployment, partition *int32) {
	switch w := workload.(type) {
	case *appsv1.StatefulSet:
		w.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
		if policy == "serial" {
			w.Spec.PodManagementPolicy = appsv1.OrderedReadyPodManagement
		}
		w.Spec.UpdateStrategy.Type = appsv1.StatefulSetUpdateStrategyType(strategy)
		w.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: partition}
	case *appsv1.DaemonSet:
		w.Spec.UpdateStrategy.Type = appsv1.DaemonSetUpdateStrategyType(strategy)
		w.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxUnavailable: rolling.MaxUnavailable}
	case *appsv1.Deployment:
		w.Spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.DeploymentStrategyType(strategy), RollingUpdate: &rolling}
	}
}

func (app *application) declaredService(ports []corev1.ContainerPort, annotations map[string]string) *corev1.Service {
	service := &corev1.Service{ObjectMeta: inModel(app.Name, nil, annotations)}
	// A charm that patches its Service has the last word on the spec.
	if app.patchesService {
		return service
	}
	types := map[string]corev1.ServiceType{"loadbalancer": corev1.ServiceTypeLoadBalancer, "external": corev1.ServiceTypeExternalName}
	service.Spec.Type = cmp.Or(types[app.charm.Service], corev1.ServiceTypeClusterIP)
	for _, port := range ports {
		wanted := corev1.ServicePort{Port: port.ContainerPort, Protocol: cmp.Or(port.Protocol, corev1.ProtocolTCP)}
		if !slices.Contains(service.Spec.Ports, wanted) {
			service.Spec.Ports = append(service.Spec.Ports, wanted)
		}
	}
	return service
}

// placeDeclared gives an object the name and the namespace that Juju gives it.
func placeDeclared(o kind.Object) kind.Object {
	o = o.DeepCopyObject().(kind.Object)
	o.SetNamespace("")
	switch k := kind.Of(o); {
	case k.Namespaced:
		o.SetNamespace(status.ModelName)
	case k == kind.MutatingWebhooks || k == kind.ValidatingWebhooks:
		o.SetName(status.ModelName + "-" + o.GetName())
	}
	return o
}
