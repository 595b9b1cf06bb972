//go:build linux

package pebble

import (
	"fmt"
	"strings"
)

func (g *generator) signal() step {
	body := object{"signal": pick(g, "SIGCONT", "SIGWINCH", "HUP", ""), "services": g.names("a", "b", "c", "z")}
	return posting("signals", g.sometimes(10, body, field("services", nil)))
}

func (g *generator) checks() step {
	body := object{"action": pick(g, "start", "stop", "start", "stop", "pause"), "checks": g.names("x", "y", "z")}
	return posting("checks", g.sometimes(10, body, field("checks", nil)), "checks")
}

func (g *generator) notice() step {
	body := object{"action": "add", "type": "custom", "key": pick(g, "a.b/c", "a-1.com/x/y-z", "a.b/d")}
	g.sometimes(3, body, field("repeat-after", "1h", "0s", "3600.000s"), field("data", object{"k": "v"}, nil))
	g.sometimes(4, body, pick(g, field("action", "drop"), field("type", "warning"), field("repeat-after", "soon"),
		field("key", "a/b", "a.b", "A.b/c", "a--b.c/d", "a.b/c-", "a.b/"+strings.Repeat("c", 253)),
		field("data", object{"k": 1}, object{"k": strings.Repeat("v", 4096)})))
	return step{fmt.Sprint("notify ", body), func(c client) []answer {
		added := c.post("notices", body)
		return []answer{added, c.get("notices/" + added.at("id")), c.get("notices?types=custom")}
	}}
}

func (g *generator) identities() step {
	// These ids are not the caller's, who would lose access.
	identity := pick[any](g, nil, nil, object{"access": "read", "local": object{"user-id": 70001 + g.IntN(2)}},
		object{"access": "metrics", "basic": object{"password": pick(g, "hash", "hash", "")}},
		object{"access": pick(g, "", "all", "admin")}, object{"access": "read", "local": object{}})
	return posting("identities", object{
		"action":     pick(g, "add", "update", "replace", "replace", "remove", "drop"),
		"identities": object{pick(g, "ann", "bob", "ann", "bob", "1st"): identity},
	}, "identities")
}

func (g *generator) query() step {
	target := pick(g, "services?names=a,c", "services?names=b&names=z", "checks?level=alive", "checks?level=x",
		"checks?names=x&names=y", "checks?level=ready&names=x", "health", "health?level=ready", "health?level=x",
		"plan", "notices?keys=a.b/c,a.b/d", "notices?types=x", "notices?types=custom,x&users=all", "notices?users=me",
		"notices?types=custom&user-id=70001", "notices?user-id=-1", "notices?user-id=1,2", "notices?user-id=x",
		"notices?user-id=1&users=all", "notices?after=x", "notices?timeout=x", "notices?keys=no.ne/x&timeout=1ms",
		"notices/99999", "changes?select=x", "changes?for=a", "changes?for=z&select=all", "changes/99999",
		"changes/99999/wait", "warnings?select=all", "layers", "exec", "nothing", "tasks/99999/websocket/stdio",
		"files", "files?action=read", "files?action=list", "files?action=list&path=/&itself=x")
	return getting(target)
}

func (g *generator) malformed() step {
	target := pick(g, "services", "layers", "checks", "signals", "notices", "exec", "identities", "plan", "warnings",
		"changes/99999", "files", "files", "files")
	body := pick(g, "", "{", "nonsense", "{}", `{"action": "write"}`)
	contentType := pick(g, "application/json", "application/json", "text/plain", "", "multipart/form-data; boundary=x",
		"multipart/form-data; boundary="+strings.Repeat("x", 32))
	return step{fmt.Sprintf("POST %s %q as %s", target, body, contentType), func(c client) []answer {
		return []answer{c.do("POST", target, contentType, []byte(body))}
	}}
}
