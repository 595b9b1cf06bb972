package scaffold

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/sim/document"
)

const (
	managerFolder = "config/manager"
	defaultFolder = "config/default"
)

// deployment is how the manager's container is started.
type deployment struct {
	// namespace is the manager's own. watched is empty unless its environment holds it to one.
	namespace, watched string
	arguments          []argument
	// environment holds names and values, in their order.
	environment [][2]string
}

type argument struct{ name, value, place string }

// readDeployment reads config/manager, and what the patches of config/default add to it.
func (p *project) readDeployment() (d deployment, err error) {
	overlay, overlayErr := p.kustomization(defaultFolder)
	patches, _ := p.patchesOf(defaultFolder) // Its only error is the overlay's.
	files := p.manifestsIn(managerFolder)
	for _, patch := range patches {
		if patch.file != "" {
			files = append(files, patch.file)
		} else if patch.targetKind == "Deployment" {
			p.note(patch.place, "this patch is not read: any argument or environment variable that it sets is left out")
		}
	}
	var args, env []document.Node
	d.namespace = overlay.TextAt("namespace")
	for _, file := range files {
		roots, fileErr := p.roots(file)
		err = errors.Join(err, fileErr)
		for _, root := range roots {
			if root.IsList() {
				args, env = append(args, added(root, "args")...), append(env, added(root, "env")...)
			} else if root.TextAt("kind") == "Deployment" {
				container := managerIn(root)
				d.namespace = cmp.Or(d.namespace, root.TextAt("metadata", "namespace"))
				if container.Has("args") {
					args = container.At("args").Items()
				}
				env = append(env, container.At("env").Items()...)
			}
		}
	}
	d.namespace = cmp.Or(d.namespace, "default")
	d.readArguments(args)
	for _, variable := range env {
		d.readVariable(p, variable)
	}
	return d, errors.Join(overlayErr, err)
}

// managerIn returns the container named manager, or else the only one, unless that is a proxy.
func managerIn(deployment document.Node) document.Node {
	containers := deployment.At("spec", "template", "spec", "containers").Items()
	for _, c := range containers {
		if name := c.TextAt("name"); name == "manager" || (len(containers) == 1 && !strings.Contains(name, "proxy")) {
			return c
		}
	}
	return document.Node{}
}

// added returns what a JSON patch adds to a list of the first container.
func added(operations document.Node, list string) (items []document.Node) {
	for _, operation := range operations.Items() {
		if operation.TextAt("op") == "add" && strings.Contains(operation.TextAt("path")+"/", "/containers/0/"+list+"/") {
			items = append(items, operation.At("value").OneOrMore()...)
		}
	}
	return items
}

func (d *deployment) readArguments(args []document.Node) {
	for i, arg := range args {
		if !strings.HasPrefix(arg.TextAt(), "-") {
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg.TextAt(), "-"), "=")
		switch {
		case hasValue:
		case i+1 < len(args) && !strings.HasPrefix(args[i+1].TextAt(), "-"):
			value = args[i+1].TextAt()
		default:
			value = "true"
		}
		d.arguments = append(d.arguments, argument{name, value, arg.Place()})
	}
}

func (d *deployment) readVariable(p *project, variable document.Node) {
	name, value := variable.TextAt("name"), variable.TextAt("value")
	switch field := variable.TextAt("valueFrom", "fieldRef", "fieldPath"); {
	case name == "":
		return
	case field == "metadata.namespace":
		value = d.namespace
	case field == "metadata.name":
		value = "controller-manager"
	case variable.Has("valueFrom"):
		p.note(variable.Place(), "the test does not set %s, whose value comes from the cluster", name)
		return
	}
	if strings.HasPrefix(name, "WATCH_NAMESPACE") {
		d.watched, _, _ = strings.Cut(value, ",")
	}
	d.environment = slices.DeleteFunc(d.environment, func(earlier [2]string) bool { return earlier[0] == name })
	d.environment = append(d.environment, [2]string{name, d.expand(value)})
}

// expand replaces $(NAME), as the kubelet does.
func (d deployment) expand(text string) string {
	for _, variable := range d.environment {
		text = strings.ReplaceAll(text, "$("+variable[0]+")", variable[1])
	}
	return text
}

func (d deployment) flags() map[string]string {
	flags := map[string]string{}
	for _, arg := range d.arguments {
		flags[arg.name] = d.expand(arg.value)
	}
	return flags
}

// ownFlags are about what Squall decides: ports, certificates, logs and the lease.
var ownFlags = regexp.MustCompile(`^(zap-|v$|log|metrics-|health-|webhook-(cert|port)|(enable-)?leader-elect)`)

func (d deployment) noteUnused(p *project, used []string) {
	for _, arg := range d.arguments {
		if !slices.Contains(used, arg.name) && !ownFlags.MatchString(arg.name) {
			p.note(arg.place, "the argument --%s is not carried over", arg.name)
		}
	}
}
