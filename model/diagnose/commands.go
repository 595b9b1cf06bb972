package diagnose

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Steps that are taken by hand.
const (
	waitStep    = "# Wait until juju status stops changing."
	restartStep = "# Restart the controller. On Kubernetes, delete the pod controller-0 in the controller's namespace."
)

// line returns a command that a shell reads as these words, whatever they hold.
func line(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i], _ = syntax.Quote(plain(word), syntax.LangBash) // Only a NUL cannot be quoted.
	}
	return strings.Join(quoted, " ")
}

// operand keeps a name from a user's file from being taken for a flag. No real name starts with a dash.
func operand(name string) string {
	if name == "" || name[0] == '-' {
		return "NAME"
	}
	return name
}

func (m *model) juju(verb string, words ...string) string {
	command := []string{"juju", verb}
	if m.name != "" && m.status != nil {
		command = append(command, "-m", operand(m.name))
	}
	return line(append(command, words...)...)
}

func (m *model) kubectl(words ...string) string {
	namespace := m.namespace
	if m.name != "controller" {
		namespace = cmp.Or(namespace, m.name)
	}
	return line(slices.Concat([]string{"kubectl", "-n", operand(cmp.Or(namespace, "MODEL"))}, words)...)
}

func (m *model) dump() string { return m.kubectl("get", "all,pvc,events", "-o", "yaml") }

func (m *model) statusCommand() string { return m.juju("status", "--format", "yaml") }

// logs returns both commands, since releases differ in which of the two logs holds the provisioners' lines.
func (m *model) logs() []string {
	return []string{m.juju("debug-log", "--replay", "--no-tail"), "juju debug-log -m controller --replay --no-tail"}
}

// juju returns a command whose first operand is the application.
func (a *application) juju(verb string, words ...string) string {
	return a.model.juju(verb, append([]string{operand(a.name)}, words...)...)
}

func (a *application) scaleTo(scale int) string {
	return a.juju("scale-application", strconv.Itoa(scale))
}

// rescale is scaleTo for the scale that it has, which may not be known.
func (a *application) rescale() string {
	if !a.hasScale() {
		return a.juju("scale-application", "SCALE")
	}
	return a.scaleTo(a.shown.Scale)
}

func (a *application) patchWorkload(kind, patch string) string {
	return a.model.kubectl("patch", strings.ToLower(kind), operand(a.name), "-p", patch)
}

// underNewName advises deploying the application afresh under a name that has no past.
func (a *application) underNewName(f *Finding) *Finding {
	name := operand(a.name) + "-new"
	for a.model.byName[name] != nil {
		name += "er"
	}
	deploy := []string{"CHARM", name}
	if a.shown != nil && a.shown.Channel != "" && a.shown.Charm != "" { // A local charm has no channel, and needs its path.
		deploy = []string{operand(a.shown.Charm), name, "--channel", operand(a.shown.Channel)}
	}
	if a.hasScale() && a.shown.Scale > 1 {
		deploy = append(deploy, "-n", strconv.Itoa(a.shown.Scale))
	}
	f.caveat("Give the new application the config, trust, resources and relations of the old one. Its storage starts empty.")
	return f.wayOut(a.model.juju("deploy", deploy...), a.juju("remove-application"))
}
