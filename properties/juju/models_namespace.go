package juju

import (
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/scenario"
)

// This file has kubectl and expect find the model's namespace under the name that the steps give the model.

var (
	namesNamespace  = []string{"-n", "--namespace", "namespace", "namespaces", "ns"}
	joinedNamespace = regexp.MustCompile(`^(?:--namespace=|-n=?|namespaces?/|ns/)(.+)$`)
	systemNamespace = regexp.MustCompile(`^(?:default|ingress|container-registry|kube-.*|.*-system)$`)
	namespaceField  = regexp.MustCompile(`(?m)^( *namespace: *["']?)([\w-]+)`)
)

func (m *models) aimAtNamespace(step scenario.Step) aimed {
	a := aimed{Step: step}
	if step.Words[0] != "kubectl" && step.Words[0] != "expect" {
		return a
	}
	for i := 1; i < len(step.Words) && step.Words[i] != "--" && !a.isNamed; i++ {
		word, before := step.Words[i], step.Words[i-1]
		name := ""
		if joined := joinedNamespace.FindStringSubmatch(word); joined != nil {
			name = joined[1]
		} else if slices.Contains(namesNamespace, before) && (before[0] == '-' || step.Words[0] == "kubectl") {
			name = word
		}
		if name != "" && !strings.HasPrefix(name, "-") {
			a.at, a.isNamed, a.argument = modelName{name: name, added: m.added[name]}, true, i
		}
	}
	return a
}

// sortKubectl takes every step that is not juju's.
func (s *sorter) sortKubectl(a aimed) []scenario.Step {
	if a.Input != nil && s.ours.name != "" {
		input := *a.Input
		input.Text = namespaceField.ReplaceAllStringFunc(input.Text, func(field string) string {
			if parts := namespaceField.FindStringSubmatch(field); parts[2] == s.ours.name {
				return parts[1] + status.ModelName
			}
			return field
		})
		a.Input = &input
	}
	waits := slices.Contains(a.Words, "wait") || slices.Contains(a.Words, "rollout")
	acts := a.Words[0] == "expect" || scenario.Changes(a.Words) || waits
	isSystem := systemNamespace.MatchString(a.at.name)
	// Such a namespace is none of Juju's.
	isOwn := s.hasApplied || isSystem || slices.Contains(a.Words, "create")
	isControllers := strings.HasPrefix(a.at.name, controllerModel+"-") && a.Form != scenario.Written && !isSystem
	s.hasApplied = s.hasApplied || slices.Contains(a.Words, "apply") || slices.Contains(a.Words, "create")
	switch {
	case !a.isNamed || !acts:
	case s.isOurs(a.at) || (!isOwn && !isControllers && s.guessesOurs(a)):
		a.Words = slices.Clone(a.Words)
		a.Words[a.argument] = strings.TrimSuffix(a.Words[a.argument], a.at.name) + status.ModelName
	case isControllers:
		s.ignored.AddEach(a.String(), "kubectl is passed over: the controller's own objects are not modelled")
		return nil
	case s.entered[a.at.name] && a.Words[0] == "kubectl":
		s.passOver(a, "kubectl")
		return nil
	}
	return []scenario.Step{a.Step}
}
