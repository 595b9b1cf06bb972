package charm_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/squall/squall/model/charm"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

func TestEachExtensionGivesItsContainerAndOptions(t *testing.T) {
	for _, test := range []struct {
		framework, base, container string
		options                    int
		option, value              string
	}{
		{"flask", "base: ubuntu@24.04", "flask-app", 13, "flask-preferred-url-scheme", "HTTPS"},
		{"flask", "base: ubuntu@26.04", "app", 13, "flask-preferred-url-scheme", "HTTPS"},
		{"django", "bases: [{name: ubuntu, channel: '22.04'}]", "django-app", 9, "django-debug", "false"},
		{"django", "platforms: {'ubuntu@26.04:amd64': }", "app", 9, "django-debug", "false"},
		{"fastapi", "base: ubuntu@24.04", "app", 7, "webserver-port", "8080"},
		{"go", "base: ubuntu@24.04", "app", 5, "metrics-path", "/metrics"},
		{"expressjs", "base: ubuntu@24.04", "app", 5, "app-port", "8080"},
		{"spring-boot", "base: ubuntu@24.04", "app", 6, "metrics-path", "/actuator/prometheus"},
	} {
		c := load(t, files{"charmcraft.yaml": "name: a\nextensions: [" + test.framework + "-framework]\n" + test.base})
		check.Lines(t, c.Warnings)
		check.Equal(t, c.Containers, map[string]charm.Container{test.container: {Resource: test.container + "-image"}})
		check.Equal(t, len(c.Options), test.options)
		check.Equal(t, *c.Options[test.option].Default, test.value)
		check.Equal(t, c.Endpoints["secret-storage"], charm.Endpoint{Role: charm.Peers, Interface: "secret-storage"})
		check.Equal(t, strings.Contains(string(c.Files()["metadata.yaml"]), "assumes:\n  - k8s-api\n"), true)
	}
}

func TestAnExtensionIsMergedWithTheCharmsOwn(t *testing.T) {
	l := library(t)
	l.UseCode()
	c, err := l.Read(check.Folder(t, files{"src/charm.py": "", "charmcraft.yaml": `name: a
extensions: [spring-boot-framework]
assumes: [k8s-api]
config: {options: {greeting: {default: hello}}}
actions: {flush: {}}
requires: {login: {interface: oauth}, db: sql}
`}))
	check.OK(t, err)
	check.Lines(t, c.Warnings, "charmcraft.yaml:2: lib lacks traefik_k8s.ingress, ")
	check.Equal(t, slices.Sorted(maps.Keys(c.Endpoints)),
		strings.Fields("db grafana-dashboard ingress logging login metrics-endpoint secret-storage"))
	check.Equal(t, slices.Sorted(maps.Keys(c.Actions)), []string{"flush", "rotate-secret-key"})
	check.Equal(t, c.Limit("ingress"), 1)
	for name, want := range map[string]string{
		"greeting": "hello", "login-redirect-path": "/login/oauth2/code/login", "login-user-name-attribute": "sub",
		"login-scopes": "openid profile email", "app-port": "8080",
	} {
		check.Equal(t, *c.Options[name].Default, want)
	}
}

func TestATwelveFactorCharmsImageHasItsService(t *testing.T) {
	const layer = "/var/lib/pebble/default/layers/001-app.yaml"
	read := func(texts files) *charm.Charm {
		l := library(t)
		l.UseCode()
		texts["metadata.yaml"] = "name: a\ncontainers: {app: {resource: i}}\nresources: {i: {type: oci-image}}"
		c, err := l.Read(check.Folder(t, texts))
		check.OK(t, err)
		return c
	}
	for code, service := range map[string]string{
		"import ops, paas_charm.flask": "flask", "from paas_charm.springboot import Charm": "spring-boot",
		"import ops\nfrom paas_charm import go": "go", "import paas_app_charmer.django": "django",
	} {
		c := read(files{"src/charm.py": code})
		check.Lines(t, c.Warnings, "assumed that the image of app has the Pebble service "+service)
		check.Equal(t, strings.HasPrefix(string(c.Script().Workload["app"].Files[layer]), "services:\n  "+service+":"), true)
	}
	check.Lines(t, read(files{"src/charm.py": "# import paas_charm.flask"}).Warnings)
	own := read(files{"src/charm.py": "import paas_charm.go", "squall.yaml": "workload: {app: {files: {" + layer + ": own}}}"})
	check.Lines(t, own.Warnings)
	check.Equal(t, own.Script().Workload["app"].Files[layer], "own")
}

func TestWhatCharmcraftRefusesBesideAnExtensionIsSaid(t *testing.T) {
	c := load(t, files{"charmcraft.yaml": `name: a
extensions: [go-framework, go-framework]
assumes: [juju >= 3.4]
storage: {data: {type: filesystem}}
config:
  options:
    app-port: {type: int, default: 80}
    go-mode: {}
`})
	check.Lines(t, c.Warnings,
		"charmcraft.yaml:4: charmcraft refuses the charm's own storage beside go-framework", ":3: charmcraft refuses",
		":7: charmcraft refuses the name app-port in config", ":8: charmcraft refuses the name go-mode")
	check.Equal(t, *c.Options["app-port"].Default, "80")
	check.Problems(t, c.CheckVersion("3.1"), "juju >= 3.4")
}

func TestAnUnknownExtensionIsSaid(t *testing.T) {
	c := load(t, files{"charmcraft.yaml": "name: a\nextensions:\n- flask-framwork"})
	check.Lines(t, c.NotModelled, `charmcraft.yaml:3: what an extension adds is left out: unknown extension "flask-framwork"`)
	check.Equal(t, len(c.Containers), 0)
}

func TestProblemsBesideAnExtensionKeepTheirLines(t *testing.T) {
	_, err := parse(files{"charmcraft.yaml": "name: a\nextensions: [go-framework]\nprovides:\n  logging: logs\n  site: {}"})
	check.Problems(t, err, `charmcraft.yaml:2: the endpoint "logging" is under provides`, `charmcraft.yaml:5: the endpoint "site" has no interface`)
}
