package sidecar

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/charmpod"
	"github.com/squall/squall/model/internal/hooktool"
	"github.com/squall/squall/sim/kind"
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
			"JUJU_K8S_APPLICATION":          []byte(name),
			"JUJU_K8S_MODEL":                []byte(p.State.UUID),
			"JUJU_K8S_CONTROLLER_ADDRESSES": []byte(hooktool.ControllerAddress),
			"JUJU_K8S_CONTROLLER_CA_CERT":   []byte(charmpod.Authority()),
			broker.PasswordKey:              []byte(p.App.Password),
		},
	}
	template := corev1.PodTemplateSpec{ObjectMeta: p.SidecarPodMeta(), Spec: p.podSpec(config.Name, stores, volumes)}
	// The store hands out each image with credentials of its own.
	var pullSecrets []kind.Object
	for _, c := range template.Spec.Containers[1:] {
		secret := p.PullSecret(c.Name, c.Image, "charm", "store")
		pullSecrets = append(pullSecrets, secret)
		template.Spec.ImagePullSecrets = append(template.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: secret.Name})
	}
	var claims []corev1.PersistentVolumeClaim
	for _, store := range stores {
		if store.Scratch != nil {
			store.Scratch.SizeLimit = new(broker.Mebibytes(store.SizeMiB))
			template.Spec.Volumes = append(template.Spec.Volumes, broker.Scratch(volumes[store.Name], store.Scratch))
		} else {
			claims = append(claims, p.StoreClaim(volumes[store.Name], store))
		}
	}
	headless := p.HeadlessService()
	inModel, inCluster := rights(p.App.Trust)
	return broker.NewPlan(slices.Concat(
		[]kind.Object{p.service(), headless, config},
		pullSecrets,
		[]kind.Object{&corev1.ServiceAccount{ObjectMeta: p.Meta(name), AutomountServiceAccountToken: new(false)}},
		p.Grant(name, name, name, false, inModel),
		p.Grant(name, name, name, true, inCluster),
		[]kind.Object{p.StatefulSet(name, headless.Name, template, claims)},
	)...), nil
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
		own := broker.VolumeName(p.App, store.Name)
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

// rights returns what the application may do in its model, and in the whole cluster.
func rights(trust bool) (inModel, inCluster []rbacv1.PolicyRule) {
	if trust {
		everything := []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}}}
		return everything, everything
	}
	core, read := []string{""}, []string{"get", "list"}
	return []rbacv1.PolicyRule{
		{APIGroups: core, Resources: []string{"namespaces"}, ResourceNames: []string{broker.Namespace}, Verbs: read},
		{APIGroups: core, Resources: []string{"pods", "services"}, Verbs: []string{"get", "list", "patch"}},
		{APIGroups: core, Resources: []string{"pods/exec"}, Verbs: []string{"create"}},
	}, []rbacv1.PolicyRule{{APIGroups: core, Resources: []string{"namespaces"}, Verbs: read}}
}
