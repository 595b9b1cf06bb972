package diagnose

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/diagnose/internal/seen"
)

const placeholderPort = 65535

// serviceReset looks for Juju's placeholder port among a charm's own. A charm's patch replaces the ports, and Juju's
// merges the placeholder back as it resets the type.
func serviceReset(a *application) *Finding {
	service := a.service
	isPlaceholder := func(p seen.Port) bool { return p.Number == placeholderPort }
	if service == nil || service.Type != "ClusterIP" || !slices.ContainsFunc(service.Ports, isPlaceholder) || a.isDying() {
		return nil
	}
	opened := a.openedPorts()
	var ports []string
	for _, p := range service.Ports {
		number := strconv.Itoa(p.Number)
		if !isPlaceholder(p) && !strings.HasPrefix(p.Name, "juju-") && (p.Name != "" || !opened[number]) {
			ports = append(ports, number)
		}
	}
	before := a.model.earlier[service.ID()]
	wasOther := before.Type != service.Type
	if !wasOther && (len(ports) == 0 || a.model.objects["service/"+a.name+"-lb"] != nil) {
		return nil
	}
	fact := "type ClusterIP, with the ports " + strings.Join(append(ports, strconv.Itoa(placeholderPort)), ", ")
	evidence := []seen.Source{service.Says(0, fact)}
	if wasOther {
		evidence = slices.Insert(evidence, 0, before.Says(0, "type "+before.Type))
	}
	f := a.has(defects.ServiceReset, harms,
		"Juju has patched its Service back to the type ClusterIP, over what the charm had set.", evidence...)
	if !wasOther {
		f.caveat("If the charm sets only ports, and no other type, nothing is lost.")
	}
	f.caveat("Most charms patch the Service again in a new pod. The next restart of the controller resets it again.")
	wanted := "LoadBalancer"
	if wasOther {
		wanted = before.Type
	}
	patch := fmt.Sprintf(`{"spec":{"type":%q}}`, wanted)
	return f.wayOut(a.model.kubectl("delete", "pod", operand(a.name)+"-0"), waitStep,
		"# If the type is still wrong, set it: "+a.model.kubectl("patch", "service", operand(a.name), "-p", patch))
}

func (a *application) openedPorts() map[string]bool {
	opened := map[string]bool{}
	for _, u := range a.units() {
		for number := range strings.FieldsFuncSeq(u.Ports, func(r rune) bool { return r < '0' || r > '9' }) {
			opened[number] = true
		}
	}
	return opened
}

// podPatch returns a strategic merge patch of a workload's containers.
func podPatch[T any](containers []T) string {
	list, _ := json.Marshal(containers) // They hold only texts.
	return `{"spec":{"template":{"spec":{"containers":` + string(list) + `}}}}`
}

// workloadContainers returns those of a sidecar pod that run the charm's workloads.
func workloadContainers(o *seen.Object) []seen.Container {
	return slices.DeleteFunc(slices.Clone(o.Containers), func(c seen.Container) bool {
		return c.Name == "charm" || len(c.Command) == 0 || c.Command[0] != "/charm/bin/pebble"
	})
}

func refreshKeepsContainers(a *application) *Finding {
	templates := a.templates()
	if len(templates) == 0 || templates[0].Container("charm") == nil {
		return nil
	}
	o := templates[0]
	names, listed := o.Container("charm").Env["JUJU_CONTAINER_NAMES"]
	declared := map[string]bool{}
	for name := range strings.SplitSeq(names, ",") {
		declared[name] = name != ""
	}
	var evidence []seen.Source
	var deletions []map[string]string
	for _, c := range workloadContainers(o) {
		if listed && !declared[c.Name] && !declared[c.Env["JUJU_CONTAINER_NAME"]] {
			evidence = append(evidence, o.Says(c.Line, "it has the container "+c.Name))
			deletions = append(deletions, map[string]string{"name": c.Name, "$patch": "delete"})
		}
	}
	if len(deletions) == 0 {
		return nil
	}
	fact := fmt.Sprintf("the charm's containers are JUJU_CONTAINER_NAMES=%q", names)
	evidence = append(evidence, o.Says(o.Container("charm").Line, fact))
	f := a.has(defects.RefreshKeepsContainers, stops, "Its pods still have a container that the charm dropped in a refresh.",
		append(evidence, a.saidOf(a.unitsThat(hasFailed))...)...)
	return f.wayOut(append([]string{a.patchWorkload("StatefulSet", podPatch(deletions))}, a.replaceStuckPods()...)...)
}

// replaceStuckPods returns the command for pods that hold up a rollout, which waits for each to be ready.
func (a *application) replaceStuckPods() []string {
	if !slices.ContainsFunc(a.pods, podFails) && !a.showsError() {
		return nil
	}
	return []string{a.model.kubectl("delete", "pod", "-l", "app.kubernetes.io/name="+a.name)}
}

var constraint = regexp.MustCompile(`(mem|cpu-power)=([1-9]\d*)([MGT]?)`)

func constraintsDropped(a *application) *Finding {
	asked, constrained := a.model.input.Constraints[a.name]
	templates := a.templates()
	if !constrained || len(templates) == 0 || len(workloadContainers(templates[0])) == 0 || a.isDying() {
		return nil
	}
	o, wanted := templates[0], map[string]string{}
	for _, m := range constraint.FindAllStringSubmatch(asked.Text, -1) {
		if m[1] == "mem" {
			wanted["memory"] = m[2] + cmp.Or(m[3], "M") + "i"
		} else {
			wanted["cpu"] = m[2] + "m"
		}
	}
	// Releases differ in which containers get them, so any that has one clears Juju. The charm's own may have a default.
	containers := workloadContainers(o)
	if len(wanted) == 0 || slices.ContainsFunc(containers, func(c seen.Container) bool { return len(c.Resources) > 0 }) {
		return nil
	}
	type resources struct {
		Name      string                       `json:"name"`
		Resources map[string]map[string]string `json:"resources"`
	}
	var patches []resources
	for _, c := range containers {
		patches = append(patches, resources{c.Name, map[string]map[string]string{"requests": wanted, "limits": wanted}})
	}
	f := a.has(defects.ConstraintsDropped, harms, "It has constraints, but its pods have no requests or limits.",
		asked, o.Says(containers[0].Line, "the container "+containers[0].Name+" has no resources"))
	return f.wayOut(a.patchWorkload("StatefulSet", podPatch(patches)))
}

// nestedMounts needs a restart too: each start doubles the mounts, so a plugin that has started once has done no harm.
func nestedMounts(a *application) *Finding {
	templates := a.templates()
	i := slices.IndexFunc(a.pods, func(pod *seen.Object) bool { return pod.Restarts > 0 })
	if len(templates) == 0 || i < 0 {
		return nil
	}
	o, onHost := templates[0], map[string]bool{}
	for _, v := range o.Volumes {
		onHost[v.Name] = v.HostPath != ""
	}
	for _, c := range o.Containers {
		outer, inner := nestedIn(c, onHost)
		if inner == nil {
			continue
		}
		type unmount struct {
			Name   string              `json:"name"`
			Mounts []map[string]string `json:"volumeMounts"`
		}
		f := a.has(defects.NestedMounts, stops,
			"A host path is mounted inside a Bidirectional mount, so each restart doubles those mounts on the node. "+
				"This is not Juju's doing.",
			o.Says(outer.Line, outer.Path+" is mounted with Bidirectional propagation"),
			o.Says(inner.Line, inner.Path+" is mounted inside it"),
			a.pods[i].Says(0, count(a.pods[i].Restarts, "restart", "restarts")))
		kind := "DaemonSet"
		if a.workload != nil {
			kind = a.workload.Kind
		}
		patch := podPatch([]unmount{{c.Name, []map[string]string{{"mountPath": inner.Path, "$patch": "delete"}}}})
		return f.wayOut(a.patchWorkload(kind, patch), waitStep, "# Reboot each node on which it restarted, to clear the mounts.")
	}
	return nil
}

func nestedIn(c seen.Container, onHost map[string]bool) (outer, inner *seen.Mount) {
	shared := map[string]*seen.Mount{}
	for i, mount := range c.Mounts {
		if mount.Bidirectional && onHost[mount.Name] {
			shared[path.Clean(mount.Path)] = &c.Mounts[i]
		}
	}
	const deepest = 20
	for i, mount := range c.Mounts {
		dir := path.Clean(mount.Path)
		for depth := 0; onHost[mount.Name] && depth < deepest && dir != path.Dir(dir); depth++ {
			dir = path.Dir(dir)
			if shared[dir] != nil {
				return shared[dir], &c.Mounts[i]
			}
		}
	}
	return nil, nil
}
