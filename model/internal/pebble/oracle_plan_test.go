//go:build linux

package pebble

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// generator makes random steps. It keeps clear of what real Pebble decides by the order of a map: a layer has at most
// one flaw, and no two services both say that they come before or after the first in the alphabet.
type generator struct {
	*rand.Rand
	*pair
	// slowSteps counts those that may start services, which takes real seconds.
	slowSteps     int
	wantsExisting bool
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// sometimes gives each field of an object one of its values, once in n times.
func (g *generator) sometimes(n int, into object, fields ...[]any) object {
	for _, field := range fields {
		if g.oneIn(n) {
			into[field[0].(string)] = pick(g, field[1:]...)
		}
	}
	return into
}

func field(name string, values ...any) []any { return append([]any{name}, values...) }

func (g *generator) step() step {
	switch roll := g.IntN(100); {
	case roll < 12:
		return g.layer()
	case roll < 18 && g.slowSteps < 8:
		g.slowSteps++
		return pick(g, g.services, g.services, g.services, g.services, g.services, g.crash)()
	case roll < 34:
		return pick(g, g.signal, g.checks, g.notice, g.identities, g.query, g.query, g.malformed)()
	case roll < 62:
		return pick(g, g.push, g.push, g.push, g.makeDir, g.makeDir, g.pull, g.list, g.remove)()
	}
	return g.exec()
}

func getting(target string) step {
	return step{"GET " + target, func(c client) []answer { return []answer{c.get(target)} }}
}

// posting posts a body, and then gets some targets.
func posting(target string, body object, then ...string) step {
	return step{fmt.Sprintf("POST %s %s", target, must(json.Marshal(body))), func(c client) []answer {
		before := c.get("checks")
		answers := []answer{c.wait(c.post(target, body))}
		// Real Pebble ends the change of a replaced check a moment later, and till then takes the check to be running.
		after := fmt.Sprint(c.get("checks").Result)
		for i := range before.Result.([]any) {
			if id := before.at(i, "change-id"); !strings.Contains(after, "[change-id:"+id+" ") {
				c.wait(answer{Change: id})
			}
		}
		for _, other := range then {
			answers = append(answers, c.get(other))
		}
		return answers
	}}
}

func (g *generator) service(name string) object {
	service := object{"override": pick(g, "merge", "replace")}
	service["command"] = pick(g, "sleep 600", "sleep '601'", "sleep [ 602 ]", `sleep "60"3 # comment`)
	return g.sometimes(4, service,
		field("startup", "enabled", "enabled", "disabled", "whenever"), field("startup", "enabled"),
		field("summary", "one", "two: "+name), field("description", "first\nsecond\n"),
		field("environment", object{"A": 1}, object{"A": "yes", "B": nil}, object{"C": "c"}),
		field("on-success", "ignore", "failure-shutdown"), field("on-failure", "restart", "success-shutdown"),
		field("on-check-failure", object{"x": "restart"}, object{"y": "ignore"}),
		field("backoff-delay", "1.5s", "90s"), field("backoff-factor", 1.5, 2, "3"), field("backoff-limit", "1m"),
		field("kill-delay", "5000ms"), field("working-dir", "/"), field("user-id", os.Getuid()),
	)
}

// relate gives a service its dependencies, or a flaw.
func (g *generator) relate(name string, service object) {
	neighbours := map[string][]any{"a": {[]string{"b"}}, "b": {[]string{"a"}, []string{"c"}}, "c": {[]string{"b", "z"}}}
	g.sometimes(4, service, field("after", neighbours[name]...), field("before", neighbours[name]...))
	g.sometimes(2, service, field("requires", []string{"a"}, []string{"b"}, []string{"c"}))
	if g.oneIn(3) {
		g.sometimes(1, service, pick(g,
			field("command", "", "", "sleep 'open", `sleep \`, "[ 1 ]", "sleep [ 1 ] 2", "sleep ]", "sleep [ [ 1 ] ]"),
			field("override", "", "both"), field("on-success", "success-shutdown"), field("on-failure", "explode"),
			field("on-check-failure", object{"x": "failure-shutdown"}), field("backoff-factor", 0.5, "x", []int{1}),
			field("kill-delay", 5, object{}), field("colour", "red"), field("after", "b"), field("user-id", "me"),
		))
	}
}

// check has a period so long that it never runs.
func (g *generator) check(name string) object {
	check := object{"override": pick(g, "merge", "replace"), "period": pick(g, "1h", "120m")}
	kinds := map[string][]any{
		"x": field("http", object{"url": "http://127.0.0.1:0/"}, object{"headers": object{"A": "b"}}),
		"y": field("exec", object{"command": "true"}, object{"command": "true", "service-context": "a"},
			object{"command": "'"}, object{"environment": object{"A": "b"}}, object{"command": "true", "group-id": 0}),
		"z": field("tcp", object{"port": -1}, object{"host": "127.0.0.1"}),
	}
	g.sometimes(1, check, kinds[name])
	g.sometimes(3, check, field("level", "alive", "ready"), field("startup", "enabled", "disabled", "disabled"),
		field("threshold", 1, 5), field("timeout", "1s", "90m"))
	return g.sometimes(8, check, pick(g, kinds["z"], field("level", "dead"), field("startup", "never"),
		field("period", "0s"), field("timeout", "0"), field("override", "")))
}

// logTarget is at port 0, where nothing can listen.
func (g *generator) logTarget() object {
	target := object{"override": pick(g, "merge", "replace"), "type": "loki", "location": "http://127.0.0.1:0/"}
	g.sometimes(2, target, field("services", []string{"all"}, []string{"-a", "b"}, []string{"-all", "z"}),
		field("labels", object{"a": "b"}, object{"c": "$D"}, object{"pebble_a": "b"}))
	return g.sometimes(3, target, pick(g, field("type", "", "opentelemetry", "mail"), field("location", "")))
}

func (g *generator) layer() step {
	layer := g.sometimes(4, object{}, field("summary", "s"), field("description", "d"))
	switch g.IntN(10) {
	case 0:
		layer["log-targets"] = object{pick(g, "t", "u"): g.logTarget()}
	case 1, 2, 3:
		name := pick(g, "x", "y", "z")
		layer["checks"] = object{name: g.check(name)}
	case 4:
		g.sometimes(1, layer, pick(g, field("other", 1), field("summary", []int{1}),
			field("services", nil, 3, object{"a": nil}, object{"": nil}, object{"pebble": nil}, object{"-a": nil}),
			field("checks", object{"x": nil}, object{"": nil}, object{"x": object{"http": object{"port": 1}}}),
			field("log-targets", object{"t": nil}, []int{})))
	default:
		first, second := pick(g, "a", "b", "c"), pick(g, "a", "b", "c")
		services := object{first: g.service(first), second: g.service(second)}
		g.relate(first, services[first].(object))
		layer["services"] = services
	}
	body := object{
		"action": "add", "format": "yaml", "layer": string(must(yaml.Marshal(layer))), "combine": !g.oneIn(6),
		"label": pick(g, "one", "one", "two", "two", "three", "one/more"),
	}
	if g.oneIn(8) {
		g.sometimes(1, body, pick(g, field("label", "", "pebble-x"), field("format", "json"), field("action", "drop"),
			field("layer", "", "a: [", "- 1")))
	} else if body["label"] == "one/more" && g.oneIn(2) {
		// An inner layer that is refused damages real Pebble's list of layers, so this one is valid.
		body["inner"], body["layer"] = true, `log-targets:
  t: {override: merge, type: loki, location: "http://127.0.0.1:0/", labels: {a: inner}}`
	}
	return posting("layers", body, "plan?format=yaml", "services", "checks")
}

func (g *generator) names(choices ...string) []string {
	return []string{pick(g, choices...), pick(g, choices...)}[g.IntN(2):]
}

func (g *generator) services() step {
	body := object{"action": pick(g, "start", "start", "stop", "restart", "restart", "replan", "replan", "autostart")}
	if !slices.Contains([]any{"replan", "autostart"}, body["action"]) != g.oneIn(20) {
		body["services"] = g.names("a", "b", "c")
		// Of two unknown services, real Pebble names either.
		if s := g.simulated.server; s.service("a") == nil || s.service("b") == nil || s.service("c") == nil {
			body["services"] = []string{pick(g, "a", "b", "c")}
		}
	}
	return posting("services", g.sometimes(20, body, field("action", "pause", "")), "services", "checks")
}

// crash uses new services each time, since a timer of a failed start can cut short the next start in real Pebble.
func (g *generator) crash() step {
	bad, dependant := fmt.Sprint("bad", g.slowSteps), fmt.Sprint("dependant", g.slowSteps)
	layer := fmt.Sprintf(`services:
  %s: {override: replace, command: "false", backoff-delay: 1h, backoff-limit: 1h, on-failure: %s}
  %s: {override: replace, command: sleep 600, requires: [%[1]s], after: [%[1]s]}`,
		bad, pick(g, "ignore", "restart"), dependant)
	started := pick(g, bad, dependant)
	return step{"start " + started + " of " + layer, func(c client) []answer {
		return []answer{
			c.layer(bad, layer), c.services("start", started), c.get("services"),
			c.services("stop", bad), c.get("services"),
		}
	}}
}
