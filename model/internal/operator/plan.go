package operator

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/podspec"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// makePlan turns a spec into objects, in the order in which Juju applies them.
func (p *unitProvisioner) makePlan(spec *podspec.Spec) broker.Plan {
	pod := p.makePod(spec)
	objects := slices.Concat(p.declared(spec), p.accounts(spec), pod.pullSecrets)
	if service := p.service(spec); service != nil {
		objects = append(objects, service)
	}
	if p.workload == kind.StatefulSet {
		objects = append(objects, p.HeadlessService())
	}
	objects = append(objects, pod.fileSets...)
	if p.workload != kind.StatefulSet {
		for i := range pod.claims {
			objects = append(objects, &pod.claims[i])
		}
	}
	return broker.NewPlan(append(objects, p.makeWorkload(spec, pod))...)
}

func (p *unitProvisioner) declared(spec *podspec.Spec) (objects []kind.Object) {
	for _, service := range spec.Services {
		objects = append(objects, &corev1.Service{ObjectMeta: p.MetaWith(service.Name, service.Labels, service.Annotations), Spec: service.Spec})
	}
	// Map order only changes the order of the calls here.
	for _, name := range sim.MapOrder(p.Actor, spec.ConfigMaps) {
		objects = append(objects, &corev1.ConfigMap{ObjectMeta: p.Meta(name), Data: spec.ConfigMaps[name]})
	}
	for _, secret := range spec.Secrets {
		data := map[string][]byte{}
		maps.Copy(data, secret.Data)
		for key, value := range secret.StringData {
			data[key] = []byte(value)
		}
		objects = append(objects, &corev1.Secret{ObjectMeta: p.MetaWith(secret.Name, nil, secret.Annotations), Type: secret.Type, Data: data})
	}
	for _, o := range spec.Objects {
		o = kind.ShallowCopy(o)
		k, meta := kind.Of(o), p.MetaWith(o.GetName(), o.GetLabels(), o.GetAnnotations())
		if k == kind.MutatingWebhooks || k == kind.ValidatingWebhooks {
			o.SetName(broker.Namespace + "-" + meta.Name)
		}
		if o.SetNamespace(""); k.Namespaced {
			o.SetNamespace(meta.Namespace)
		}
		o.SetLabels(meta.Labels)
		o.SetAnnotations(meta.Annotations)
		objects = append(objects, o)
	}
	return objects
}

func (p *unitProvisioner) accounts(spec *podspec.Spec) (objects []kind.Object) {
	for _, account := range spec.Accounts {
		name := cmp.Or(account.Name, p.App.Name)
		objects = append(objects, &corev1.ServiceAccount{ObjectMeta: p.Meta(name), AutomountServiceAccountToken: account.AutomountToken})
		for i, role := range account.Roles {
			roleName, binding := cmp.Or(role.Name, name), name
			if role.Name == "" && i > 0 {
				roleName += strconv.Itoa(i)
			}
			if roleName != name {
				binding += "-" + roleName
			}
			objects = append(objects, p.Grant(name, roleName, binding, role.Global, role.Rules)...)
		}
	}
	return objects
}

// service returns the application's own Service, or nil if it is omitted.
func (p *unitProvisioner) service(spec *podspec.Spec) *corev1.Service {
	if spec.OmitService || p.App.Charm.Service == "omit" {
		return nil
	}
	service := &corev1.Service{
		ObjectMeta: p.MetaWith(p.App.Name, nil, spec.Service.Annotations),
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, Selector: p.Selector()},
	}
	switch p.App.Charm.Service {
	case "loadbalancer":
		service.Spec.Type = corev1.ServiceTypeLoadBalancer
	case "external":
		service.Spec.Type, service.Spec.ExternalName = corev1.ServiceTypeExternalName, p.App.Name+".example"
	}
	for i := range spec.Containers {
		for _, port := range spec.Containers[i].Ports {
			protocol := cmp.Or(port.Protocol, corev1.ProtocolTCP)
			listed := slices.ContainsFunc(service.Spec.Ports, func(other corev1.ServicePort) bool {
				return other.Port == port.ContainerPort && other.Protocol == protocol
			})
			if port.ContainerPort != 0 && !listed {
				service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{
					Name: cmp.Or(port.Name, strings.ToLower(string(protocol))+"-"+strconv.Itoa(int(port.ContainerPort))),
					Port: port.ContainerPort, TargetPort: intstr.FromInt32(port.ContainerPort), Protocol: protocol,
				})
			}
		}
	}
	return service
}

func (p *unitProvisioner) makeWorkload(spec *podspec.Spec, pod *podParts) kind.Object {
	name, selector := p.App.Name, &metav1.LabelSelector{MatchLabels: p.Selector()}
	strategy := cmp.Or(spec.Service.UpdateStrategy, &podspec.UpdateStrategy{})
	rolling := strategy.RollingUpdate
	switch p.workload {
	case kind.StatefulSet:
		set := p.StatefulSet(name, p.HeadlessService().Name, pod.template, pod.claims)
		if spec.Service.ScalePolicy == "serial" {
			set.Spec.PodManagementPolicy = appsv1.OrderedReadyPodManagement
		}
		if set.Spec.UpdateStrategy.Type = appsv1.StatefulSetUpdateStrategyType(strategy.Type); rolling != nil {
			set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: rolling.Partition}
		}
		return set
	case kind.DaemonSet:
		set := &appsv1.DaemonSet{ObjectMeta: p.WorkloadMeta(name), Spec: appsv1.DaemonSetSpec{Selector: selector, Template: pod.template, RevisionHistoryLimit: new(int32)}}
		if set.Spec.UpdateStrategy.Type = appsv1.DaemonSetUpdateStrategyType(strategy.Type); rolling != nil {
			set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxUnavailable: rolling.MaxUnavailable}
		}
		return set
	}
	d := &appsv1.Deployment{ObjectMeta: p.WorkloadMeta(name), Spec: appsv1.DeploymentSpec{Selector: selector, Template: pod.template, RevisionHistoryLimit: new(int32)}}
	if d.Spec.Strategy.Type = appsv1.DeploymentStrategyType(strategy.Type); rolling != nil {
		d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxUnavailable: rolling.MaxUnavailable, MaxSurge: rolling.MaxSurge}
	}
	return d
}
