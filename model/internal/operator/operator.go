// Package operator provisions podspec charms. Each has an operator pod, which runs the hooks of all
// its units and sets a podspec, and a workload that is made from that spec.
package operator

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/model/internal/worker"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	operatorPort  = 30666
	operatorStore = "charm"
)

func isPodspec(app *state.Application) bool { return !app.Charm.Sidecar }

// ProvisionOperators keeps an operator for each podspec application.
func ProvisionOperators(a *sim.Actor, b *broker.Broker) error {
	return worker.PerApplication{
		Serves: isPodspec,
		Fatal:  true,
		Run: func(a *sim.Actor, app *state.Application) error {
			p := &operatorProvisioner{Session: b.Session(a, app, state.Operator), name: app.Name + "-operator"}
			return p.Provision(p.pass)
		},
	}.Supervise(a, b.State)
}

type operatorProvisioner struct {
	*broker.Session
	name     string
	plan     broker.Plan
	revision int
	version  string
}

func (p *operatorProvisioner) pass() error {
	if !p.App.Alive() {
		return nil
	}
	if p.revision != p.App.Revision || p.version != p.State.Versions.Model {
		p.plan, p.revision, p.version = p.makePlan(), p.App.Revision, p.State.Versions.Model
	}
	if p.Cached(kind.StatefulSet, p.name) == nil {
		if err := p.clearTheWay(); err != nil {
			return err
		}
	}
	one := func(int) int { return 1 }
	if err := p.Ensure(p.plan, one); err != nil {
		return err
	}
	return cmp.Or(p.Scale(kind.StatefulSet, p.name, one), p.RefusedPod(p.name))
}

// clearTheWay waits out an earlier application's operator and deletes its claim. The claim's name has
// no id in it, so a new StatefulSet would mount it. It then takes that name, since the StatefulSet
// controller may still be on its way to make the earlier one's claim.
func (p *operatorProvisioner) clearTheWay() error {
	set, err := p.Read(kind.StatefulSet, p.name)
	switch {
	case err != nil:
		return err
	case set != nil && p.Leftover(set):
		return broker.ErrPending
	// Another application may hold the name. The sweeper still leaves the claim to this worker.
	case set != nil && p.OwnerOf(set) == p.App:
		return nil
	}
	own := p.Claim(operatorStore+"-"+p.name+"-0", charm.DefaultSizeMiB)
	claim, err := p.Read(kind.Claim, own.Name)
	switch {
	case err != nil:
		return err
	case !p.App.Alive():
		return broker.ErrPending
	case claim == nil:
		return p.Create(&own)
	case !p.Leftover(claim):
		return nil
	}
	if claim.GetDeletionTimestamp() == nil {
		if err := p.Delete(p.Actor, claim); err != nil {
			return err
		}
	}
	return broker.ErrPending
}

func (p *operatorProvisioner) makePlan() broker.Plan {
	config := &corev1.ConfigMap{
		ObjectMeta: p.Meta(p.name + "-config"),
		Data:       map[string]string{p.App.Name + "-agent.conf": "tag: application-" + p.App.Name + "\nmodel: model-" + p.State.UUID + "\n"},
	}
	service := &corev1.Service{
		ObjectMeta: p.Meta(p.name),
		Spec: corev1.ServiceSpec{
			Selector: p.Selector(),
			Ports:    []corev1.ServicePort{{Port: operatorPort, TargetPort: intstr.FromInt32(operatorPort)}},
		},
	}
	template := corev1.PodTemplateSpec{
		ObjectMeta: p.PodMeta(nil, nil),
		Spec: corev1.PodSpec{
			ServiceAccountName: p.name,
			Volumes:            []corev1.Volume{configMapVolume(config.Name, &corev1.ConfigMapVolumeSource{})},
			Containers: []corev1.Container{{
				Name: "juju-operator", Image: p.AgentImage(), Command: operatorCommand,
				VolumeMounts: []corev1.VolumeMount{{Name: config.Name, MountPath: "/var/lib/juju/template"}, {Name: operatorStore, MountPath: "/var/lib/juju/agents"}},
			}},
		},
	}
	return broker.NewPlan(slices.Concat(
		[]kind.Object{service, &corev1.ServiceAccount{ObjectMeta: p.Meta(p.name)}},
		p.Grant(p.name, p.name, p.name, false, []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"get", "list"}},
			{APIGroups: []string{""}, Resources: []string{"pods/exec"}, Verbs: []string{"create"}},
		}),
		[]kind.Object{config, p.StatefulSet(p.name, p.name, template, []corev1.PersistentVolumeClaim{p.Claim(operatorStore, charm.DefaultSizeMiB)})},
	)...)
}

// configMapVolume returns a volume that is named after its ConfigMap.
func configMapVolume(name string, source *corev1.ConfigMapVolumeSource) corev1.Volume {
	source.Name = name
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{ConfigMap: source}}
}
