package extension

import (
	"regexp"
	"strings"

	"github.com/squall/squall/model/internal/script"
	"github.com/squall/squall/sim/document"
)

// A packed charm no longer names its extension, but its code still names the framework.
var frameworkImport = regexp.MustCompile(
	`(?m)^[^#\n]*\bpaas_(?:app_)?charm(?:er)?(?:\.| +import +)(django|expressjs|fastapi|flask|go|springboot)\b`)

// Framework returns that of a charm which is built on paas-charm, from its entry point, or "".
func Framework(entry []byte) string {
	found := frameworkImport.FindSubmatch(entry)
	if found == nil {
		return ""
	}
	return strings.Replace(string(found[1]), "springboot", "spring-boot", 1)
}

// The commands that rockcraft's extensions give the service, for an application in the usual place.
var commands = map[string]string{
	"django":      "/bin/python3 -m gunicorn -c /django/gunicorn.conf.py app.wsgi:application -k [ sync ]",
	"expressjs":   "npm start",
	"fastapi":     "/bin/python3 -m uvicorn app:app",
	"flask":       "/bin/python3 -m gunicorn -c /flask/gunicorn.conf.py app:app -k [ sync ]",
	"go":          "app",
	"spring-boot": `bash -c "java -jar *.jar"`,
}

type service struct {
	Override string `yaml:"override"`
	Startup  string `yaml:"startup"`
	Command  string `yaml:"command"`
	User     string `yaml:"user"`
}

// AssumeRock gives a container the Pebble service that rockcraft builds into a framework's image, and without which
// the charm's code fails. It reports false, and changes nothing, if the container has a layer already.
func AssumeRock(container *script.Container, framework string) bool {
	if container.GivesLayers() {
		return false
	}
	if container.Files == nil {
		container.Files = map[string]script.Text{}
	}
	layer := map[string]map[string]service{"services": {
		framework: {Override: "replace", Startup: "enabled", Command: commands[framework], User: "_daemon_"},
	}}
	container.Files[script.LayersFolder+"001-app.yaml"] = script.Text(document.Marshal(layer))
	// The charm has gunicorn check each new configuration.
	if strings.Contains(commands[framework], "gunicorn") {
		container.Exec = append(container.Exec, script.Exec{Command: []script.Text{"/bin/python3", "-m", "gunicorn"}})
	}
	return true
}
