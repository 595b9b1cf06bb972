package seen

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Rows are told by their shape and not by their columns, since reports lose headings to grep, and spacing to the web.
var (
	rowName    = regexp.MustCompile(`^(?:[a-z.]+/)?[a-z0-9][a-z0-9.-]*$`)
	fraction   = regexp.MustCompile(`^(\d+)/(\d+)$`)
	podState   = regexp.MustCompile(`^[A-Z][A-Za-z]+(?::[\w/:]+)?$`)
	age        = regexp.MustCompile(`^(?:\d+[smhdy])+$|^<(?:unknown|invalid)>$`)
	portNumber = regexp.MustCompile(`(\d+)(?::\d+)?/(?:TCP|UDP|SCTP)`)
	capacity   = regexp.MustCompile(`^\d+[KMGTP]i?$`)

	listedEvent = regexp.MustCompile(
		`^(?:([a-z0-9-]+) +)?(?:(?:\d+[smhdy])+|<unknown>)(?: \(x\d+ over \w+\))? +(Normal|Warning) +(\w+) +(\w+/\S+) +(.*)`)
	describedEvent = regexp.MustCompile(`^(Normal|Warning) +(\w+) +(?:(?:\d+[smhdy])+|<\w+>)(?: \(x\d+ over \w+\))? +\S+ +(.*)`)
	refusedPod     = regexp.MustCompile(`[Cc]reate Pod \S+ in StatefulSet (\S+) failed error: .*`)

	serviceTypes = []string{"ClusterIP", "NodePort", "LoadBalancer", "ExternalName"}
	claimStates  = []string{"Bound", "Pending", "Terminating", "Lost"}
)

// headingKind returns the kind that a table of kubectl's lists, or "" for another. ok is false if it is no heading.
func headingKind(words []string) (kind string, ok bool) {
	if len(words) > 0 && words[0] == "NAMESPACE" {
		words = words[1:]
	}
	if len(words) < 3 || words[0] != "NAME" {
		return "", false
	}
	return map[string]string{
		"READY STATUS": "Pod", "READY AGE": "StatefulSet", "READY UP-TO-DATE": "Deployment", "TYPE CLUSTER-IP": "Service",
		"STATUS VOLUME": "PersistentVolumeClaim", "CAPACITY ACCESS": "PersistentVolume",
	}[words[1]+" "+words[2]], true
}

// parseRow reads a row of `kubectl get`, with or without its namespace. heading is the kind of its table, if known.
func parseRow(words []string, heading string) *Object {
	if o := parseCells(words, heading); o != nil {
		return o
	}
	if len(words) == 0 || !rowName.MatchString(words[0]) {
		return nil
	}
	o := parseCells(words[1:], heading)
	if o != nil {
		o.Namespace = words[0]
	}
	return o
}

func parseCells(words []string, heading string) *Object {
	if len(words) < 3 || !rowName.MatchString(words[0]) {
		return nil
	}
	o := &Object{IsRow: true, Wanted: -1, Name: words[0]}
	prefix, name, prefixed := strings.Cut(words[0], "/")
	if prefixed {
		o.Name = name
	}
	count := fraction.FindStringSubmatch(words[1])
	if count != nil {
		o.Ready, o.Wanted = number(count[1]), number(count[2])
	}
	switch {
	case count != nil && len(words) >= 4 && podState.MatchString(words[2]) && isNumber(words[3]):
		o.Kind, o.State, o.Restarts = "Pod", words[2], number(words[3])
	case count != nil && age.MatchString(words[2]) && (heading == "StatefulSet" || prefix == "statefulset.apps"):
		o.Kind = "StatefulSet"
	case count != nil && isNumber(words[2]) && (heading == "Deployment" || prefix == "deployment.apps"):
		o.Kind = "Deployment"
	case len(words) >= 5 && slices.Contains(serviceTypes, words[1]) && strings.ContainsAny(words[3], "<.:"):
		o.Kind, o.Type = "Service", words[1]
		if words[3] == "<pending>" {
			o.State = "Pending"
		}
		for _, port := range portNumber.FindAllStringSubmatch(words[4], -1) {
			o.Ports = append(o.Ports, Port{Number: number(port[1])})
		}
	case slices.Contains(claimStates, words[1]) &&
		(heading == "PersistentVolumeClaim" || prefix == "persistentvolumeclaim" || strings.HasPrefix(words[2], "pvc-")):
		o.Kind, o.State = "PersistentVolumeClaim", words[1]
		if o.State != "Pending" {
			o.Volume = words[2]
		}
	case len(words) >= 6 && capacity.MatchString(words[1]) && (words[3] == "Delete" || words[3] == "Retain"):
		o.Kind, o.State, o.About = "PersistentVolume", words[4], words[5]
	default:
		return nil
	}
	o.Terminating = o.State == "Terminating"
	return o
}

// parseEvent reads a row of `kubectl get events`, or of the events in `kubectl describe` of the object described.
func parseEvent(text, described string) *Object {
	if !strings.Contains(text, "Warning") && !strings.Contains(text, "Normal") && !strings.Contains(text, " in StatefulSet ") {
		return nil
	}
	event := &Object{Kind: "Event", IsRow: true, Wanted: -1}
	if m := listedEvent.FindStringSubmatch(text); m != nil {
		event.Namespace, event.Type, event.State, event.About, event.Message = m[1], m[2], m[3], m[4], m[5]
		return event
	}
	if m := refusedPod.FindStringSubmatch(text); m != nil {
		event.Type, event.State, event.About, event.Message = "Warning", "FailedCreate", "statefulset/"+m[1], m[0]
		return event
	}
	if m := describedEvent.FindStringSubmatch(text); m != nil {
		event.Type, event.State, event.About, event.Message = m[1], m[2], cmp.Or(described, "/"), m[3]
		return event
	}
	return nil
}
