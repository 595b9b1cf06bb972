package juju

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// judgeDeclared holds the cluster to what an application's charm declares.
func (l *ledger) judgeDeclared(app *application, check *judge.Check) {
	for key := range app.edited {
		if app.isRewritten(key) {
			check.Skip("the user has edited the application's objects")
			return
		}
	}
	if app.patched {
		check.Skip("a charm's code has changed the application's objects")
		return
	}
	// The answer cannot change while neither the wishes nor the objects do.
	if app.asDeclared {
		return
	}
	if err := l.lacking(app); err != nil {
		check.Breach("not-as-declared", app.Name, append(app.workloadNames(), "application "+app.Name), "%s is not as its charm declares: %v", app.Name, err)
		return
	}
	app.asDeclared = true
	check.Held()
}

// lacking returns the first thing that the charm declares and the cluster does not have.
func (l *ledger) lacking(app *application) error {
	d := l.declared(app)
	workload := l.own(app, app.charm.WorkloadKind(), app.Name)
	if workload == nil {
		return fmt.Errorf("it has no %s", app.charm.WorkloadKind())
	}
	pod := kind.Template(workload)
	errs := []error{lackingFields(d.workload, withoutContainers(workload), sim.KeyOf(workload).String()), l.wrongRelease(app, workload)}
	errs = append(errs, d.surplusContainer(&pod.Spec))
	if app.charm.Sidecar {
		errs = append(errs, wrongProbe(&pod.Spec))
	} else {
		errs = append(errs, l.wrongRelease(app, l.own(app, kind.StatefulSet, app.operatorName())))
	}
	for i := range d.containers {
		errs = append(errs, l.lackingInContainer(&d.containers[i], workload))
	}
	if service := l.own(app, kind.Service, app.Name); d.service != nil {
		errs = append(errs, lackingFields(d.service, service, "its Service"), l.lackingPatch(app, service))
	} else if service != nil {
		errs = append(errs, errors.New("it has a Service, which it omits"))
	}
	for _, want := range d.objects {
		errs = append(errs, l.lackingObject(want))
	}
	for _, account := range d.accounts {
		name := cmp.Or(account.name, pod.Spec.ServiceAccountName)
		got := l.own(app, kind.ServiceAccount, name)
		if got == nil {
			return fmt.Errorf("it has no service account %q of its own", name)
		}
		errs = append(errs, lackingFields(&corev1.ServiceAccount{AutomountServiceAccountToken: account.automount}, got, "the account "+name))
		errs = append(errs, l.wrongRights(app, name, account))
	}
	return cmp.Or(errs...)
}

// withoutContainers leaves out what is compared apart, which is most of a workload.
func withoutContainers(workload kind.Object) kind.Object {
	workload = kind.ShallowCopy(workload)
	pod := &kind.Template(workload).Spec
	pod.InitContainers, pod.Containers, pod.Volumes = nil, nil, nil
	if set, ok := workload.(*appsv1.StatefulSet); ok {
		set.Spec.VolumeClaimTemplates = nil
	}
	return workload
}

// own returns an object in the model's namespace if it is the application's, and else nil.
func (l *ledger) own(app *application, k *kind.Kind, name string) kind.Object {
	if o := l.Objects.Get(sim.Key{Kind: k, Namespace: status.ModelName, Name: name}); o != nil && l.OwnerOf(o) == app.Owner {
		return o
	}
	return nil
}

// lackingFields passes over what is empty in want, since that is for Juju or the server to fill in.
func lackingFields(want, got kind.Object, name string) error {
	wanted, has := fieldpath.Flatten(want), fieldpath.Flatten(got)
	maps.DeleteFunc(wanted, func(path, value string) bool {
		return value == "" || path == ".apiVersion" || (value == "0" && strings.HasSuffix(path, "targetPort")) || isJujusLabel(path)
	})
	maps.DeleteFunc(has, func(path, _ string) bool { return wanted[path] == "" })
	if fields := fieldpath.Differences(wanted, has); len(fields) > 0 {
		return fmt.Errorf("%s of %s is %s, not %s", fields[0].Path, name, fields[0].New, fields[0].Old)
	}
	return nil
}

// lackingPatch looks for the charm's own change of its Service, where a unit is sure to have made it.
func (l *ledger) lackingPatch(app *application, service kind.Object) error {
	patch := app.charm.Hints.PatchService
	if patch == nil || l.wantedUnits(app) == 0 {
		return nil
	}
	if !slices.Contains(patch.Hooks, "update-status") && (app.serviceUnsure || !slices.Contains(patch.Hooks, installHook)) {
		return nil
	}
	want := &corev1.Service{Spec: corev1.ServiceSpec{Type: corev1.ServiceType(patch.Type)}}
	// A podspec's ports may have been applied since.
	for _, port := range patch.Ports {
		if app.charm.Sidecar {
			want.Spec.Ports = append(want.Spec.Ports, corev1.ServicePort{Port: port})
		}
	}
	return lackingFields(want, service, "the Service that it patches")
}

func isJujusLabel(path string) bool {
	return strings.HasSuffix(path, ".labels.app.kubernetes.io/name") || strings.HasSuffix(path, ".labels.app.kubernetes.io/managed-by")
}

func (l *ledger) lackingObject(want kind.Object) error {
	key := sim.KeyOf(want)
	if key.Kind.IsCustom() {
		key.Kind = l.Objects.Kinds().ForGroupKind(key.Kind.GroupVersion().WithKind(key.Kind.Kind).GroupKind())
	}
	if key.Kind == nil || l.Objects.Get(key) == nil {
		return fmt.Errorf("there is no %s", sim.KeyOf(want))
	}
	// The server prunes these by a schema.
	if key.Kind.IsCustom() || key.Kind == kind.Definition {
		return nil
	}
	return lackingFields(want, l.Objects.Get(key), key.String())
}

func (l *ledger) lackingInContainer(want *declaredContainer, workload kind.Object) error {
	pod := &kind.Template(workload).Spec
	containers := pod.Containers
	if want.init {
		containers = pod.InitContainers
	}
	i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == want.Name })
	if i < 0 {
		return fmt.Errorf("its pods have no container %s", want.Name)
	}
	got := &containers[i]
	alone := func(c *corev1.Container) *corev1.Pod {
		return &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{*c}}}
	}
	errs := []error{lackingFields(alone(&want.Container), alone(got), "its pods")}
	exists := func(ref corev1.LocalObjectReference) bool {
		return sim.Lookup[*corev1.Secret](l.Objects, status.ModelName, ref.Name) != nil
	}
	if want.needsLogin && !slices.ContainsFunc(pod.ImagePullSecrets, exists) {
		errs = append(errs, fmt.Errorf("container %s has no credentials for its image", want.Name))
	}
	for _, mount := range want.mounts {
		j := slices.IndexFunc(got.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == mount.path })
		if j < 0 || got.VolumeMounts[j].ReadOnly != mount.readOnly || !l.provides(workload, got.VolumeMounts[j].Name, mount) {
			errs = append(errs, fmt.Errorf("container %s does not have what is asked for at %s", want.Name, mount.path))
		}
	}
	return cmp.Or(errs...)
}

// provides reports whether a workload's volume of this name holds what a mount asks for.
func (l *ledger) provides(workload kind.Object, name string, want declaredMount) bool {
	var source corev1.VolumeSource
	for _, volume := range kind.Template(workload).Spec.Volumes {
		if volume.Name == name {
			source = volume.VolumeSource
		}
	}
	switch {
	case want.sizeMiB > 0:
		claim := l.claimFor(workload, name, source)
		return claim != nil && claim.Spec.Resources.Requests.Storage().Value() == want.sizeMiB<<20
	case len(want.files) > 0:
		return source.ConfigMap != nil && maps.Equal(l.filesOf(source.ConfigMap), want.files)
	}
	alone := func(source corev1.VolumeSource) *corev1.Pod {
		return &corev1.Pod{Spec: corev1.PodSpec{Volumes: []corev1.Volume{{VolumeSource: source}}}}
	}
	return (want.source.EmptyDir == nil) == (source.EmptyDir == nil) && lackingFields(alone(want.source), alone(source), "") == nil
}

// claimFor returns a StatefulSet's template of this name, or the claim that another workload's pods share.
func (l *ledger) claimFor(workload kind.Object, name string, source corev1.VolumeSource) *corev1.PersistentVolumeClaim {
	set, stateful := workload.(*appsv1.StatefulSet)
	if !stateful && source.PersistentVolumeClaim != nil {
		return sim.Lookup[*corev1.PersistentVolumeClaim](l.Objects, status.ModelName, source.PersistentVolumeClaim.ClaimName)
	}
	for i := 0; stateful && i < len(set.Spec.VolumeClaimTemplates); i++ {
		if set.Spec.VolumeClaimTemplates[i].Name == name {
			return &set.Spec.VolumeClaimTemplates[i]
		}
	}
	return nil
}

func (l *ledger) filesOf(source *corev1.ConfigMapVolumeSource) map[string]string {
	content := sim.Lookup[*corev1.ConfigMap](l.Objects, status.ModelName, source.Name)
	if content == nil {
		return nil
	}
	if len(source.Items) == 0 {
		return content.Data
	}
	files := map[string]string{}
	for _, item := range source.Items {
		files[item.Path] = content.Data[item.Key]
	}
	return files
}
