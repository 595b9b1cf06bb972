package script

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/secret"
)

// Keys are those of a squall.yaml that a script takes.
var Keys = []string{"workload", "urls", "partners", "relation-data", "options"}

// mostPartnerUnits keeps a partner from costing more than the charm under test.
const mostPartnerUnits = 20

// Read reads a script. Its problems are recorded in the node's file.
func Read(root document.Node) Script {
	return Script{
		Workload: readMap(root.Get("workload"), readContainer),
		URLs:     readMap(root.Get("urls"), readURL),
		Partners: readMap(root.Get("partners"), readPartner),
		RelationData: readMap(root.Get("relation-data"), func(e document.Entry) Data {
			e.OnlyKeys("app-data", "unit-data", "secrets")
			return readData(e.Node)
		}),
		Options: readMap(root.Get("options"), func(e document.Entry) []Text { return readTexts(e.Node, "a value") }),
	}
}

func readMap[T any](n document.Node, read func(document.Entry) T) map[string]T {
	var all map[string]T
	for _, entry := range n.Entries() {
		if all == nil {
			all = map[string]T{}
		}
		all[entry.Key] = read(entry)
	}
	return all
}

func readTexts(n document.Node, needed string) (texts []Text) {
	for _, item := range n.OneOrMore() {
		texts = append(texts, Text(item.Text()))
	}
	if len(texts) == 0 {
		n.Errorf("expected %s", needed)
	}
	return texts
}

// readText takes a list or a map for its JSON, which is what charms mostly exchange.
func readText(n document.Node) Text {
	if n.IsMap() || n.IsList() {
		return Text(n.JSON())
	}
	return Text(n.Text())
}

func readContainer(e document.Entry) (c Container) {
	e.OnlyKeys("files", "exec", "http")
	c.Files = readMap(e.Get("files"), func(file document.Entry) Text {
		if !strings.HasPrefix(file.Key, "/") || strings.Trim(file.Key, "/.") == "" {
			file.Errorf("expected an absolute path below /, not %q", file.Key)
		}
		return readText(file.Node)
	})
	for _, item := range e.Get("exec").Items() {
		item.OnlyKeys("command", "stdout", "stderr", "code")
		if !item.Get("command").IsList() || len(item.Get("command").Items()) == 0 {
			item.Errorf("expected a command as a list of words, such as [web, --version]")
			continue
		}
		c.Exec = append(c.Exec, Exec{
			Command: readTexts(item.Get("command"), "a command"), Stdout: readText(item.Get("stdout")),
			Stderr: readText(item.Get("stderr")), Code: readNumber(item, "code", 0, 0, 255),
		})
	}
	for _, item := range e.Get("http").Items() {
		item.OnlyKeys("port", "path", "status", "body")
		route := Route{Port: readNumber(item, "port", 0, 1, 65535), Path: item.Get("path").Text(), Reply: readReply(item)}
		if route.Path != "" && (route.Path[0] != '/' || strings.Contains(route.Path, "?")) {
			item.Get("path").Errorf("a path begins with / and has no query")
		}
		c.HTTP = append(c.HTTP, route)
	}
	return c
}

func readNumber(in document.Node, key string, otherwise, least, most int) int {
	at := in
	if n := in.Get(key); !n.Missing() {
		at, otherwise = n, n.Int()
	}
	if otherwise < least || otherwise > most {
		at.Errorf("%s must be from %d to %d", key, least, most)
	}
	return otherwise
}

func readReply(n document.Node) Reply {
	return Reply{Status: readNumber(n, "status", http.StatusOK, 200, 599), Body: readText(n.Get("body"))}
}

func readURL(e document.Entry) Reply {
	e.OnlyKeys("status", "body")
	address, err := url.Parse(strings.TrimSuffix(e.Key, "*"))
	if err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https") {
		e.Errorf("expected an http or https URL, not %q", secret.Mask("", e.Key))
	}
	return readReply(e.Node)
}

func readPartner(e document.Entry) Partner {
	e.OnlyKeys("units", "app-data", "unit-data", "secrets")
	return Partner{Units: readNumber(e.Node, "units", 1, 1, mostPartnerUnits), Data: readData(e.Node)}
}

func readData(n document.Node) Data {
	value := func(e document.Entry) Text { return Text(secret.Mask(e.Key, string(readText(e.Node)))) }
	return Data{
		App: readMap(n.Get("app-data"), value), Unit: readMap(n.Get("unit-data"), value),
		Secrets: readMap(n.Get("secrets"), func(e document.Entry) map[string]Text { return readMap(e.Node, value) }),
	}
}
