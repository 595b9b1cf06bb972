package seen

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/secret"
)

// objectKeys are the keys at the top of what `kubectl get -o yaml` prints.
var objectKeys = strings.Fields(`
	apiVersion kind items metadata spec status data stringData binaryData immutable type rules aggregationRule roleRef
	subjects secrets imagePullSecrets automountServiceAccountToken revision subsets addressType endpoints ports webhooks
	provisioner parameters reclaimPolicy volumeBindingMode allowVolumeExpansion mountOptions
	action count eventTime firstTimestamp involvedObject lastTimestamp message note reason regarding related series source
	reportingComponent reportingController reportingInstance
	deprecatedCount deprecatedFirstTimestamp deprecatedLastTimestamp deprecatedSource`)

// decoder reads the objects in a file's documents.
type decoder struct {
	file    string
	secrets *secret.Masker
}

func named(n document.Node) Named { return Named{Name: n.TextAt("name"), Line: n.At("name").Line()} }

// objects returns the object that a document holds, or those of its list.
func (d decoder) objects(n document.Node) (objects []*Object, isList bool) {
	isList = n.At("items").IsList() && (n.Has("apiVersion") || strings.HasSuffix(n.TextAt("kind"), "List"))
	members := []document.Node{n}
	if isList {
		members = items(n, "items")
	}
	for _, member := range members {
		kind := member.TextAt("kind")
		if isList && kind == "" { // The API server leaves it out of a list of one kind.
			kind = strings.TrimSuffix(n.TextAt("kind"), "List")
		}
		if kind != "" && member.TextAt("metadata", "name") != "" {
			objects = append(objects, d.object(kind, member))
		}
	}
	return objects, isList
}

func (d decoder) object(kind string, n document.Node) *Object {
	meta := n.At("metadata")
	o := &Object{
		Kind: kind, Namespace: meta.TextAt("namespace"), Name: meta.TextAt("name"), Wanted: -1,
		Terminating: meta.TextAt("deletionTimestamp") != "", Generation: number(meta.TextAt("generation")),
		Labels: texts(meta, "labels"), Annotations: texts(meta, "annotations"), State: n.TextAt("status", "phase"),
	}
	o.Created, _ = time.Parse(time.RFC3339, meta.TextAt("creationTimestamp")) // A manifest has none.
	o.Source = Source{File: d.file, Line: meta.At("name").Line(), Text: o.ID()}
	switch kind {
	case "Pod":
		o.PodSpec = d.podSpec(n)
		readPodStatus(o, n.At("status"))
	case "StatefulSet", "Deployment", "DaemonSet", "ReplicaSet":
		o.PodSpec = d.podSpec(n.At("spec", "template"))
		o.Ready = number(cmp.Or(n.TextAt("status", "readyReplicas"), n.TextAt("status", "numberReady")))
		if wanted := cmp.Or(n.TextAt("spec", "replicas"), n.TextAt("status", "desiredNumberScheduled")); wanted != "" {
			o.Wanted = number(wanted)
		}
		if !n.Has("status") { // A manifest says nothing of what is ready.
			o.Ready = o.Wanted
		}
		for _, template := range items(n, "spec", "volumeClaimTemplates") {
			o.ClaimTemplates = append(o.ClaimTemplates, named(template.At("metadata")))
		}
	case "Service":
		o.Type = cmp.Or(n.TextAt("spec", "type"), "ClusterIP")
		for _, port := range items(n, "spec", "ports") {
			o.Ports = append(o.Ports, Port{Name: port.TextAt("name"), Number: number(port.TextAt("port"))})
		}
	case "PersistentVolumeClaim":
		o.Volume = n.TextAt("spec", "volumeName")
	case "PersistentVolume":
		o.About = n.TextAt("spec", "claimRef", "namespace") + "/" + n.TextAt("spec", "claimRef", "name")
	case "Event":
		about := n.At("involvedObject")
		if about.Missing() {
			about = n.At("regarding")
		}
		o.About = strings.ToLower(about.TextAt("kind")) + "/" + about.TextAt("name")
		o.Type, o.State, o.Message = n.TextAt("type"), n.TextAt("reason"), n.TextAt("message")+n.TextAt("note")
	case "Secret":
		d.learn(n)
	}
	return o
}

// learn has a Secret's values masked wherever else they turn up. Nothing is kept of them.
func (d decoder) learn(n document.Node) {
	for key, place := range map[string]secret.Place{"data": secret.Data().Encoded(), "stringData": secret.Data()} {
		for name, value := range texts(n, key) {
			// Juju's own Secret also holds the names of the application and the model, which a diagnosis needs.
			if name != "JUJU_K8S_APPLICATION" && name != "JUJU_K8S_MODEL" {
				d.secrets.MaskWith(place, value, func(plain string) string {
					d.secrets.Seek(strings.TrimSpace(plain))
					return plain
				})
			}
		}
	}
}

func (d decoder) podSpec(n document.Node) PodSpec {
	spec := PodSpec{PodAnnotations: texts(n, "metadata", "annotations")}
	for _, c := range slices.Concat(items(n, "spec", "initContainers"), items(n, "spec", "containers")) {
		spec.Containers = append(spec.Containers, d.container(c))
	}
	for _, v := range items(n, "spec", "volumes") {
		volume := Volume{Named: named(v), HostPath: v.TextAt("hostPath", "path"), Claim: v.TextAt("persistentVolumeClaim", "claimName")}
		for _, item := range items(v, "configMap", "items") {
			volume.Items = append(volume.Items, item.TextAt("path"))
		}
		spec.Volumes = append(spec.Volumes, volume)
	}
	return spec
}

func (d decoder) container(n document.Node) Container {
	c := Container{Named: named(n), Image: n.TextAt("image"), Env: map[string]string{}}
	for _, word := range slices.Concat(items(n, "command"), items(n, "args")) {
		c.Command = append(c.Command, word.TextAt())
	}
	for _, variable := range items(n, "env") {
		name, value := variable.TextAt("name"), variable.TextAt("value")
		c.Env[name] = value
		d.secrets.Learn(secret.Named(name), value)
	}
	for _, m := range items(n, "volumeMounts") {
		shared := m.TextAt("mountPropagation") == "Bidirectional"
		c.Mounts = append(c.Mounts, Mount{Named: named(m), Path: m.TextAt("mountPath"), Bidirectional: shared})
	}
	for _, resource := range []string{"cpu", "memory"} {
		if n.TextAt("resources", "requests", resource)+n.TextAt("resources", "limits", resource) != "" {
			c.Resources = append(c.Resources, resource)
		}
	}
	return c
}

// readPodStatus words a pod's state as kubectl's Status column does.
func readPodStatus(pod *Object, status document.Node) {
	pod.State, pod.Message = cmp.Or(status.TextAt("reason"), pod.State), status.TextAt("message")
	for _, condition := range items(status, "conditions") {
		if condition.TextAt("reason") == "Unschedulable" {
			pod.State, pod.Message = "Unschedulable", condition.TextAt("message")
		}
	}
	pod.Wanted = len(items(status, "containerStatuses"))
	explained := false
	for _, list := range []string{"initContainerStatuses", "containerStatuses"} {
		prefix := map[string]string{"initContainerStatuses": "Init:"}[list]
		for _, c := range items(status, list) {
			pod.Restarts += number(c.TextAt("restartCount"))
			if c.TextAt("ready") == "true" && prefix == "" {
				pod.Ready++
			}
			if reason, message := troubleOf(c, prefix != ""); reason != "" && !explained {
				explained, pod.State, pod.Message = true, prefix+reason, message
			}
		}
	}
}

// troubleOf returns why a container does not run. An init container in a crash loop may be caught in one of its tries.
func troubleOf(c document.Node, isInit bool) (reason, message string) {
	ended := c.At("state", "terminated")
	if ended.Missing() {
		ended = c.At("lastState", "terminated")
	}
	reason = c.TextAt("state", "waiting", "reason")
	if reason == "" && isInit && c.TextAt("ready") != "true" && number(ended.TextAt("exitCode")) != 0 {
		reason = "Error"
	}
	parts := []string{"container " + c.TextAt("name"), c.TextAt("state", "waiting", "message"), ended.TextAt("message")}
	return reason, strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// items and texts take any shape, since a dump may have been trimmed by hand.
func items(n document.Node, keys ...string) []document.Node {
	if list := n.At(keys...); list.IsList() {
		return list.Items()
	}
	return nil
}

func texts(n document.Node, keys ...string) map[string]string {
	values := map[string]string{}
	if mapping := n.At(keys...); mapping.IsMap() {
		for key, value := range mapping.All() {
			values[key] = value.TextAt()
		}
	}
	return values
}

// number is 0 for what is not one.
func number(text string) int {
	n, _ := strconv.ParseInt(text, 10, 32)
	return int(n)
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }
