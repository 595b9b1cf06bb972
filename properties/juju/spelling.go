package juju

import (
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/model"
	"github.com/squall/squall/properties/internal/scenario"
)

// This file knows the juju commands and flags that are never given to the model.

var (
	// looking matches the commands that change nothing, or nothing of a model's.
	looking = regexp.MustCompile(`^(?:(?:show|list|get|help|find)(?:-[a-z-]+)?|--version|version|whoami|status|info|debug-log|` +
		`(?:export|diff)-bundle|download|documentation|dashboard|gui|login|logout|bootstrap|dump-(?:db|model)|` +
		`actions|clouds|(?:model-)?constraints|controllers|credentials|machines|models|offers|operations|payloads|regions|` +
		`(?:charm-)?resources|secrets|secret-backends|spaces|ssh-keys|storage|storage-pools|subnets|users)$`)
	// lacking matches Juju's other commands.
	lacking = regexp.MustCompile(`^(?:ssh|scp|debug-(?:hooks?|code)|bind|consume|offer|migrate|grant|revoke|(?:un)?register|` +
		`attach|(?:add|attach|detach)-storage|application-storage|(?:create|update|remove)-storage-pool|` +
		`(?:add|remove|update|grant|revoke|default|set|autoload|enable|disable|import)-` +
		`(?:k8s|cloud|credentials?|region|user|machine|space|ssh-key|secret-backend|offer|saas|command|ha|firewall-rule)|` +
		`(?:destroy|kill)-controller|controller-config|model-(?:defaults?|secret-backend)|` +
		`(?:suspend|resume)-relation|(?:create|download)-backup|cancel-(?:task|action)|retry-provisioning|` +
		`change-user-password|sync-agent-binar(?:y|ies)|update-public-clouds|upgrade-(?:machine|series)|crashdump|wait)$`)
	// chattyFlag matches the flags of every command that only change what it prints.
	chattyFlag = regexp.MustCompile(`^(?:--(?:debug|show-log|verbose|quiet|no-browser-login|` +
		`(?:no-)?color|logging-config=.*)|-[vqB])$`)
	visitedUnit = regexp.MustCompile(`^[a-z][a-z0-9-]*/(?:\d+|leader)$`)
	modelFlag   = regexp.MustCompile(`^(?:--model=|-m=?)(.+)$`)
)

// respelt returns a juju command with its verb first, in today's spelling, and without the flags that every command
// takes. It also returns the model that those name.
func respelt(written []string) (words []string, named string) {
	for i := 1; i < len(written); i++ {
		word, hasValue := written[i], i+1 < len(written)
		switch joined := modelFlag.FindStringSubmatch(word); {
		case word == "--" || (len(words) > 0 && words[0] == "ssh" && visitedUnit.MatchString(word)):
			words, i = append(words, written[i:]...), len(written)
		case (word == "-m" || word == "--model") && hasValue:
			named, i = written[i+1], i+1
		case word == "--logging-config" && hasValue:
			i++
		case joined != nil:
			named = joined[1]
		case !chattyFlag.MatchString(word):
			words = append(words, word)
		}
	}
	if len(words) == 0 {
		return written[:1], named
	}
	hasFlag := func(names ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(names, strings.Split(word, "=")[0]) })
	}
	switch {
	case words[0] == "run-action":
		words = slices.DeleteFunc(words, func(word string) bool { return word == "--wait" })
		words[0] = string(model.Run)
	case words[0] == "run" && hasFlag("--unit", "-u", "--application", "-a"):
		words[0] = string(model.Exec) // That was its name before Juju 3.
	}
	return append([]string{"juju"}, words...), named
}

// onlyLooks reports whether a command, as respelt returns it, leaves the model as it is.
func onlyLooks(words []string) bool {
	if len(words) < 2 {
		return false
	}
	flags := words
	if end := slices.Index(words, "--"); end >= 0 {
		flags = words[:end]
	}
	asksOnly := slices.Contains(flags, "--help") || slices.Contains(flags, "-h") || slices.Contains(flags, "--dry-run")
	hasFormat := slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "--format") })
	return asksOnly && words[1] != "ssh" || looking.MatchString(words[1]) || (words[1] == "config" && hasFormat)
}

var commandName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,39}$`)

func isVisit(verb string) bool { return verb == "ssh" || verb == "scp" }

// passesOver warns of a command that the model lacks, and reports whether it is one. A misspelt one is not.
func (l *loader) passesOver(written scenario.Step) bool {
	if len(written.Words) < 2 {
		return false
	}
	verb := written.Words[1]
	if _, err := model.ParseVerb(verb); err == nil || verb == "model-config" || verb == "set-model-constraints" {
		return false
	}
	// Without a charm's code there is nothing to visit, and an scp is a step only if it holds its file.
	if _, err := model.ParseCommand(written.Words[1:]); err == nil && len(l.code) > 0 && isVisit(verb) {
		return false
	}
	isSlip := slices.ContainsFunc(model.Verbs(), func(known model.Verb) bool { return scenario.IsSlip(verb, string(known)) })
	if !lacking.MatchString(verb) && (written.Form != scenario.Pasted || isSlip || !commandName.MatchString(verb)) {
		return false
	}
	l.ignored.AddEach(written.String(), "juju "+verb+" is not modelled, and is passed over")
	return true
}
