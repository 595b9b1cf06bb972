package edits

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// ownName is that of each label, variable and item that an edit adds.
const ownName = "squall"

// usualParts are those that are changed in a Kubernetes type, besides the types that [knownFields] has.
var usualParts = []string{
	"template", "spec", "metadata", "containers", "initContainers", "image", "imagePullPolicy",
	"terminationGracePeriodSeconds", "enableServiceLinks", "backoffLimit",
}

func isContainer(s *Schema) bool {
	return has(s, "name", "image", "command", "volumeMounts", "workingDir")
}

// isKubernetes is true of a pod template and the like, most of whose fields must suit each other or the cluster.
func (p *part) isKubernetes() bool {
	s := p.schema
	return len(p.path) > 1 && (isContainer(s) || p.path.name() == "metadata" ||
		has(s, "containers", "restartPolicy", "ephemeralContainers") ||
		has(s, "template", "backoffLimit", "completions") ||
		has(s, "clusterIP", "externalName", "ports"))
}

// knownFields recognises Kubernetes' own types by their shape. Their values suit the simulated cluster's nodes.
func knownFields(p *part) (fields []Field, known bool) {
	s, name := p.schema, p.path.name()
	items := itemsOf(s)
	switch {
	case len(p.path) == 1 && !isPlainMap(s):
		return nil, false
	case has(s, "accessModes", "resources", "volumeName"):
		return claimSize(p.child("resources")), true
	case has(s, "limits", "requests") && isPlainMap(p.child("limits").schema):
		return resources(p), true
	case has(items, "name", "value") && (has(items, "valueFrom") || strings.Contains(strings.ToLower(name), "env")):
		return []Field{p.item("SQUALL").optional(
			literal(`{"name":"SQUALL","value":"a"}`), literal(`{"name":"SQUALL","value":"b"}`))}, true
	case has(items, "key", "operator", "effect"):
		return p.appended(`{"key":"squall","operator":"Exists","effect":"NoSchedule"}`), true
	case has(items, "maxSkew", "topologyKey"):
		return p.added(`[{"maxSkew":1,"topologyKey":"topology.kubernetes.io/zone","whenUnsatisfiable":"ScheduleAnyway"}]`), true
	case has(items, "name", "emptyDir"):
		return []Field{p.item(ownName).optional(literal(`{"name":"squall","emptyDir":{}}`))}, true
	case has(items, "containerPort"):
		return ports(p, `{"name":"squall","containerPort":19090,"protocol":"TCP"}`), true
	case has(items, "port", "targetPort"):
		return ports(p, `{"name":"squall","port":19090,"protocol":"TCP"}`), true
	case has(s, "nodeAffinity", "podAntiAffinity"):
		return p.added(`{"nodeAffinity":`+preferredZone+`}`, `{"nodeAffinity":`+requiredLinux+`}`), true
	case has(s, "preferredDuringSchedulingIgnoredDuringExecution"):
		return p.added(preferredZone, requiredLinux), true
	case has(s, "periodSeconds", "httpGet"):
		return probe(p), true
	case has(s, "runAsUser", "fsGroup"):
		return []Field{p.child("fsGroup").optional(int64(1000), int64(2000))}, true
	case has(s, "runAsUser", "readOnlyRootFilesystem"):
		return []Field{p.child("readOnlyRootFilesystem").optional(true, false)}, true
	case isPlainMap(s) && strings.HasSuffix(strings.ToLower(name), "nodeselector"):
		return []Field{p.child(corev1.LabelOSStable).optional("linux")}, true
	case isPlainMap(s) && takesAnyKey(p):
		return []Field{p.child(ownName).optional("a", "b")}, true
	}
	return nil, false
}

const (
	preferredZone = `{"preferredDuringSchedulingIgnoredDuringExecution":[{"weight":1,"preference":` +
		`{"matchExpressions":[{"key":"topology.kubernetes.io/zone","operator":"In","values":["zone-a"]}]}}]}`
	requiredLinux = `{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[` +
		`{"matchExpressions":[{"key":"kubernetes.io/os","operator":"In","values":["linux"]}]}]}}`
)

func literal(text string) any { return decode([]byte(text)) }

// takesAnyKey is true of labels, annotations and settings, unless they select something.
func takesAnyKey(p *part) bool {
	name := p.path.name()
	selects := outsideName.MatchString(name) || strings.HasPrefix(name, "match") || strings.HasPrefix(name, "node")
	return settingsName.MatchString(name) && !selects && !saysFixed.MatchString(p.schema.Description)
}

// added returns a part that is set to one of some values if the sample lacks it, and else removed.
func (p *part) added(texts ...string) []Field {
	var values []any
	for _, text := range texts {
		if p.value == nil {
			values = append(values, literal(text))
		}
	}
	return []Field{p.optional(values...)}
}

// appended returns a list whose items have no names, with one more.
func (p *part) appended(item string) []Field {
	list, _ := p.value.([]any)
	return []Field{p.fieldOf(false, []any{append(slices.Clip(list), literal(item))})}
}

func claimSize(resources *part) []Field {
	return []Field{quantityField(resources.child("requests").child(string(corev1.ResourceStorage)))}
}

// resources changes requests and limits together, so that neither passes the other. It never asks for more than the
// sample does, or than any node has many times.
func resources(p *part) []Field {
	if p.child("requests").child(string(corev1.ResourceStorage)).value != nil {
		return claimSize(p)
	}
	// A pod's own resources must cover those of its containers.
	if p.isUnder(storageName) || has(p.parent.schema, "containers", "restartPolicy") {
		return nil
	}
	if p.value == nil || isEmpty(p.value) {
		return p.amounts(
			literal(`{"limits":{"cpu":"1","memory":"1Gi"},"requests":{"cpu":"100m","memory":"512Mi"}}`),
			literal(`{"limits":{"cpu":"2","memory":"2Gi"},"requests":{"cpu":"2","memory":"2Gi"}}`))
	}
	with := func(bound string, times, by int64) any {
		value := p.value
		for _, name := range []string{"cpu", "memory"} {
			path := Path{{key: bound}, {key: name}}
			if next := scaled(path.in(value), times, by); next != nil {
				value, _ = path.put(value, nil, next) // Only an item can be missing.
			}
		}
		return value
	}
	// A limit with no request is one too.
	if p.child("requests").value == nil {
		return p.amounts(with("limits", 1, 2))
	}
	return p.amounts(with("requests", 1, 2), with("limits", 2, 1))
}

// amounts weighs more than most fields, since users change resources often.
func (p *part) amounts(values ...any) []Field {
	f := p.optional(values...)
	f.Weight = 2
	return []Field{f}
}

// ports adds to a list only if that does not take the place of the controller's own, and needs no new names.
func ports(p *part, port string) []Field {
	list, _ := p.value.([]any)
	isUnnamed := func(item any) bool { return segment{key: "name"}.in(item) == nil }
	if !isContainer(p.parent.schema) && (len(list) == 0 || slices.ContainsFunc(list, isUnnamed)) {
		return nil
	}
	return p.appended(port)
}

// probe adds none outside a container, where it may be merged with a handler of the controller's.
func probe(p *part) []Field {
	switch {
	case p.value != nil:
		return []Field{p.child("periodSeconds").optional(int64(5), int64(20)), p.optional()}
	case isContainer(p.parent.schema) && p.parent.path.name() == "containers" && p.path.name() == "readinessProbe":
		return p.added(`{"exec":{"command":["true"]},"initialDelaySeconds":5}`)
	}
	return nil
}

// sidecar returns one more container. A list that the sample lacks may be meant to hold the main one.
func sidecar(p *part) []Field {
	if p.value == nil && p.path.name() == "containers" && p.parent.isKubernetes() {
		return nil
	}
	return []Field{p.item(ownName).optional(literal(`{"name":"squall","image":"busybox:1.37"}`))}
}
