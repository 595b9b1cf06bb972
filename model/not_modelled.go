package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/pflag"

	"github.com/squall/squall/model/internal/state"
)

// idleFlags holds the flags that Juju acts on and the model does not, with what happens instead.
var idleFlags = map[string]string{
	"base":         "the charm at hand is used",
	"series":       "the charm at hand is used",
	"revision":     "the charm at hand is used",
	"resource":     "the charm's own images are used",
	"bind":         "there is one network",
	"via":          "there is one network",
	"to":           "pods go to any node",
	"device":       "pods get no devices",
	"map-machines": "there are no machines",
	"force-units":  "a refresh replaces every pod in any case",
	"wait":         "the next step comes at once, so use settle",
	"timeout":      "the next step comes at once, so use settle",
	"endpoints":    "the whole application is exposed or not",
	"to-cidrs":     "nothing is filtered",
	"to-spaces":    "nothing is filtered",
	"agent-stream": "any version can be had",
	"build-agent":  "the next patch release is taken",
}

// idleFlagsOf is idleFlags for those that other verbs act on.
var idleFlagsOf = map[Verb]map[string]string{
	Deploy:      {"force": "the checks that Squall has still apply"},
	Refresh:     {"force": "the checks that Squall has still apply"},
	ModelConfig: {"file": "give its keys as KEY=VALUE"},
	RemoveUnit: {
		"force": "the units run their teardown", "no-wait": "the units run their teardown",
		"destroy-storage": "their storage is detached, so use remove-storage",
	},
}

// NotModelled says what has no effect among the words that follow "juju", though it would have in Juju.
func NotModelled(words []string) (why []string) {
	if len(words) == 0 {
		return nil
	}
	if command := words[0]; command == "add-model" || command == "switch" {
		return []string{"juju " + command + " is skipped: there is one model"}
	}
	verb, err := parseAnyVerb(words[0])
	if err != nil {
		return nil
	}
	p := &parser{Command: Command{Verb: verb}, flags: pflag.NewFlagSet(words[0], pflag.ContinueOnError)}
	p.defineFlags()
	if _, err := p.parse(words[1:]); err != nil {
		return nil
	}
	namesImage := slices.Contains(slices.Collect(maps.Values(p.Resources)), suppliedResource)
	p.flags.Visit(func(flag *pflag.Flag) {
		if (flag.Name == "resource" && !namesImage) || verb == RemoveSecret {
			return
		}
		if instead := cmp.Or(idleFlags[flag.Name], idleFlagsOf[verb][flag.Name]); instead != "" {
			why = append(why, fmt.Sprintf("juju %s --%s is not modelled: %s", verb, flag.Name, instead))
		}
	})
	for _, store := range slices.Sorted(maps.Keys(p.Storage)) {
		why = append(why, p.Storage[store].NotModelled()...)
	}
	for _, key := range slices.Sorted(maps.Keys(p.Config)) {
		if verb == ModelConfig && key != state.HookIntervalKey {
			why = append(why, "juju model-config "+key+" is not modelled: it is stored, and has no effect")
		}
	}
	if words[0] == attachResource && namesImage {
		why = append(why, "the image that juju attach-resource names is not modelled: "+idleFlags["resource"])
	}
	if p.setsHostname {
		why = append(why, externalHostname+" is not modelled: expose does without it")
	}
	return append(why, p.constraints.NotModelled()...)
}
