package sidecar

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/charmpod"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	placeholderPort = 65535
	firstPebblePort = 38812
)

func (p *provisioner) makePlan() (broker.Plan, error) {
	name, stores := p.App.Name, p.Stores(p.Actor)
	volumes, err := p.volumeNames(stores)
	if err != nil {
		return nil, err
	}
	config := &corev1.Secret{
		ObjectMeta: p.Meta(name + "-application-config"),
		Data: map[string][]byte{
			"JUJU_K8S_APPLICATION": []byte(name),
			"JUJU_K8S_MODEL":       []byte(p.State.UUID),
			broker.PasswordKey:     []byte(p.App.Password),
		},
	}
	template := corev1.PodTemplateSpec{ObjectMeta: p.PodMeta(nil, nil), Spec: p.podSpec(config.Name, stores, volumes)}
	var claims []corev1.PersistentVolumeClaim
	for _, store := range stores {
		if store.Scratch != nil {
			template.Spec.Volumes = append(template.Spec.Volumes, broker.Scratch(volumes[store.Name], store.Scratch))
		} else {
			claims = append(claims, p.StoreClaim(volumes[store.Name], store))
		}
	}
	headless := p.HeadlessService()
	inModel, inCluster := rights(p.App.Trust)
	return broker.NewPlan(slices.Concat(
		[]kind.Object{p.service(), headless, config, &corev1.ServiceAccount{ObjectMeta: p.Meta(name)}},
		p.Grant(name, name, name, false, inModel),
		p.Grant(name, name, name, true, inCluster),
		[]kind.Object{p.StatefulSet(name, headless.Name, template, claims)},
	)...), nil
}

func (p *provisioner) service() *corev1.Service {
	return &corev1.Service{
		ObjectMeta: p.Meta(p.App.Name),
		Spec: corev1.ServiceSpec{
			Type:     corev1.ServiceTypeClusterIP,
			Selector: p.Selector(),
			Ports:    []corev1.ServicePort{{Name: "placeholder", Port: placeholderPort, TargetPort: intstr.FromInt32(placeholderPort)}},
		},
	}
}

// volumeNames names each store's claim template. Where the application has claims already, it keeps their name.
func (p *provisioner) volumeNames(stores []broker.Store) (map[string]string, error) {
	if len(stores) == 0 {
		return nil, nil
	}
	claims, err := p.List(kind.Claim)
	if err != nil {
		return nil, err
	}
	names := map[string]string{}
	for _, store := range stores {
		own := p.App.Name + "-" + store.Slug + "-" + p.App.StorageID
		names[store.Name] = own
		for _, claim := range claims {
			stem, _, _ := kind.CutOrdinal(claim.GetName())
			template, fromStatefulSet := strings.CutSuffix(stem, "-"+p.App.Name)
			if fromStatefulSet && claim.GetLabels()[broker.StorageLabel] == store.Name && (template == own || p.State.Defects.On(defects.PVCLookupIgnoresID)) {
				names[store.Name] = template
				break
			}
		}
	}
	return names, nil
}

func (p *provisioner) podSpec(secret string, stores []broker.Store, volumes map[string]string) corev1.PodSpec {
	charm := p.App.Charm
	shared := corev1.VolumeMount{Name: charmpod.SharedVolume, MountPath: "/charm"}
	agent := corev1.Container{
		Name: "charm", Image: "registry.example/charm-base:1", Command: agentCommand,
		VolumeMounts: []corev1.VolumeMount{shared}, ReadinessProbe: pebbleProbe(0),
	}
	for _, store := range stores {
		agent.VolumeMounts = append(agent.VolumeMounts, corev1.VolumeMount{Name: volumes[store.Name], MountPath: store.Location, ReadOnly: store.ReadOnly})
	}
	containers := []corev1.Container{agent}
	for i, name := range slices.Sorted(slices.Values(sim.MapOrder(p.Actor, charm.Containers))) {
		container := corev1.Container{
			Name: charmpod.ContainerName(name), Image: charm.ImagePath(charm.Containers[name].Resource),
			Command:      append(slices.Clone(pebbleCommand), "--hold", "--http", ":"+strconv.Itoa(firstPebblePort+i+1)),
			VolumeMounts: []corev1.VolumeMount{shared}, ReadinessProbe: pebbleProbe(i + 1),
		}
		if declared := charm.Containers[name]; declared.UID != nil || declared.GID != nil {
			container.SecurityContext = &corev1.SecurityContext{RunAsUser: declared.UID, RunAsGroup: declared.GID}
		}
		for _, mount := range charm.Containers[name].Mounts {
			if j := slices.IndexFunc(stores, func(s broker.Store) bool { return s.Name == mount.Storage }); j >= 0 {
				container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{
					Name: volumes[mount.Storage], MountPath: cmp.Or(mount.Location, stores[j].Location), ReadOnly: stores[j].ReadOnly,
				})
			}
		}
		containers = append(containers, container)
	}
	return corev1.PodSpec{
		ServiceAccountName:            p.App.Name,
		TerminationGracePeriodSeconds: new(int64(30)),
		Volumes:                       []corev1.Volume{broker.Scratch(charmpod.SharedVolume, &corev1.EmptyDirVolumeSource{})},
		InitContainers: []corev1.Container{{
			Name: "charm-init", Image: broker.AgentImage, Command: initCommand, VolumeMounts: []corev1.VolumeMount{shared},
			EnvFrom: []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: secret}}}},
		}},
		Containers: containers,
	}
}

func pebbleProbe(position int) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/v1/health", Port: intstr.FromInt(firstPebblePort + position)}},
		PeriodSeconds: 5,
	}
}

// rights returns what the application may do in its model, and in the whole cluster.
func rights(trust bool) (inModel, inCluster []rbacv1.PolicyRule) {
	if trust {
		everything := []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}}}
		return everything, everything
	}
	return []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"pods", "services"}, Verbs: []string{"get", "list", "patch"}}},
		[]rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"namespaces"}, Verbs: []string{"get", "list"}}}
}
