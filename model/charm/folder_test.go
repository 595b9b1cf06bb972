package charm_test

import (
	"encoding/json"
	"testing"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/sim/secret"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

type files = map[string]string

const (
	sidecarMetadata = `name: shop
unheard-of: ignored
containers:
  web: {resource: web-image, mounts: [{storage: data, location: /srv}]}
resources:
  web-image: {type: oci-image, upstream-source: "example/web:1"}
  licence: {filename: licence.txt}
storage:
  data: {type: filesystem, location: /data, minimum-size: 1.5GiB}
  cache: {type: filesystem, multiple: {range: 0-3}}
provides: {site: http}
requires: {db: {interface: sql, limit: 1}}
peers: {ring: shop-peers}
`
	podspecMetadata = "name: old\nseries: [kubernetes]\n"
	portPodspec     = "containers: [{name: %(name)s, image: %(image)s, ports: [{containerPort: %(port)s}]}]\n"
)

func parse(texts files) (*charm.Charm, error) {
	content := charm.Files{}
	for name, text := range texts {
		content[name] = []byte(text)
	}
	return charm.Parse("", content)
}

// load also checks that the charm can be saved, so that every test's charm is a case for that.
func load(t check.T, texts files) *charm.Charm {
	t.Helper()
	c, err := parse(texts)
	check.OK(t, err)
	checkRoundTrip(t, c)
	return c
}

func TestSidecarMetadata(t *testing.T) {
	c := load(t, files{"metadata.yaml": sidecarMetadata})
	check.Equal(t, []bool{c.HasFile("licence"), c.HasFile("web-image")}, []bool{true, false})
	exported := func(c *charm.Charm) string {
		text, err := json.Marshal(c)
		check.OK(t, err)
		return string(text)
	}
	check.Equal(t, exported(c), exported(&charm.Charm{
		Name: "shop", Sidecar: true,
		Containers: map[string]charm.Container{"web": {Resource: "web-image", Mounts: []charm.Mount{{Storage: "data", Location: "/srv"}}}},
		Stores:     map[string]charm.Store{"data": {Location: "/data", SizeMiB: 1536}, "cache": {Optional: true}},
		Images:     map[string]string{"web-image": "example/web:1"},
		Endpoints: map[string]charm.Endpoint{
			"site": {Role: charm.Provides, Interface: "http"}, "db": {Role: charm.Requires, Interface: "sql"}, "ring": {Role: charm.Peers, Interface: "shop-peers"},
		},
		Options: map[string]charm.Option{},
	}))
}

func TestMetadataAndConfigWinOverCharmcraft(t *testing.T) {
	texts := files{"charmcraft.yaml": "name: crafted\nconfig: {options: {a: {type: int}}}\n"}
	c := load(t, texts)
	check.Equal(t, c.Name, "crafted")
	check.Equal(t, c.Options, map[string]charm.Option{"a": {Type: "int"}})
	texts["metadata.yaml"] = "name: plain"
	check.Equal(t, load(t, texts).Name, "plain")
	check.Equal(t, load(t, texts).Options, c.Options)
	texts["config.yaml"] = "options: {b: {type: boolean, default: yes}, c: {default: 1.10}, d: {default: }}"
	check.Equal(t, load(t, texts).Options, map[string]charm.Option{
		"b": {Type: "boolean", Default: new("true")}, "c": {Type: "string", Default: new("1.10")}, "d": {Type: "string"},
	})
}

func TestWhatJujuReadsAndMayNotRunIsSaid(t *testing.T) {
	c := load(t, files{"metadata.yaml": "name: a\ncontainers: {web: {}}\nstorage: {Data: {type: filesystem, minimum-size: .5G}}"})
	check.Equal(t, c.Stores, map[string]charm.Store{"Data": {SizeMiB: 512}})
	check.Lines(t, c.NotModelled, ":3: Kubernetes takes no capitals", ":2: Juju's provisioner fails on the container web")
	_, err := parse(files{"metadata.yaml": "name: a\nstorage:\n  Data: {type: filesystem}\n  data: {type: filesystem}"})
	check.Problems(t, err, "metadata.yaml:4: the stores Data and data differ only in case")
}

func TestCharmUser(t *testing.T) {
	c := load(t, files{"metadata.yaml": "name: a\ncharm-user: non-root"})
	check.Equal(t, c.User, "non-root")
	check.Lines(t, c.NotModelled)
	check.Lines(t, load(t, files{"metadata.yaml": "name: a\ncharm-user: me"}).NotModelled, ":2: charm-user is left out")

	l := library(t)
	l.UseCode()
	c, err := l.Read(check.Folder(t, files{"src/charm.py": "", "metadata.yaml": "name: a\ncharm-user: sudoer"}))
	check.OK(t, err)
	check.Lines(t, c.NotModelled, "has the charm-user sudoer, but its code is run as root")
}

func TestHints(t *testing.T) {
	c := load(t, files{
		"metadata.yaml": sidecarMetadata,
		"squall.yaml":   "patch-service: {type: NodePort, ports: 80}\nmissing-resources: web-image\nvalues: {a: b, token: c}\nfollowers-wait: idle\n",
	})
	check.Equal(t, c.Hints, charm.Hints{
		PatchService:     &charm.ServicePatch{Type: "NodePort", Ports: []int32{80}, Hooks: []string{"install"}},
		MissingResources: []string{"web-image"}, Values: map[string]string{"a": "b", "token": secret.StandIn("c")}, FollowersWait: "idle",
	})
}

func TestConfigReachesThePodspec(t *testing.T) {
	c := load(t, files{"metadata.yaml": podspecMetadata, "podspec.yaml": portPodspec, "config.yaml": "options: {port: {type: int, default: 81}, unused: {default: x}}"})
	check.Lines(t, c.Warnings, "podspec.yaml: assumed values for image")
	check.Equal(t, c.SpecValues("app", 2, nil), map[string]string{"name": "app", "port": "81"})
	spec, err := c.Spec(c.SpecValues("app", 2, map[string]string{"port": "82"}))
	check.OK(t, err)
	check.Equal(t, spec.Containers[0].Ports[0].ContainerPort, 82)
}

func TestAssumedPodspec(t *testing.T) {
	c := load(t, files{
		"metadata.yaml": podspecMetadata + "deployment: {type: daemon, service: loadbalancer}\nresources: {a_image: {type: oci-image}, b: {type: oci-image}}",
		"config.yaml":   "options: {log-level: {default: info}}",
	})
	check.Lines(t, c.Warnings, "has no podspec.yaml: assumed")
	spec, err := c.Spec(c.SpecValues("app", 1, nil))
	check.OK(t, err)
	check.Equal(t, []string{string(c.Workload), c.Service, spec.Containers[0].Name, spec.Containers[1].Name, spec.Containers[0].Env["LOG_LEVEL"].Value},
		[]string{"daemon", "loadbalancer", "a-image", "b", "info"})
}

func TestLonePodspec(t *testing.T) {
	text := []byte("containers: [{name: a, image: %(image)s}]")
	check.Equal(t, []bool{charm.IsPodspec("a", text), charm.IsPodspec("a", []byte(sidecarMetadata)), charm.IsPodspec("a", []byte("- a"))}, []bool{true, false, false})
	c, err := library(t).FromPodspec("specs/My_Spec-2.yaml", text)
	check.OK(t, err)
	check.Equal(t, []string{c.Name, c.Service}, []string{"my-spec2", "omit"})
	checkRoundTrip(t, c)
}

func TestFolderProblems(t *testing.T) {
	for _, c := range []struct {
		texts files
		want  []string
	}{
		{files{}, []string{"not a charm"}},
		{files{"metadata.yaml": ""}, []string{"metadata.yaml:1: name is required"}},
		{files{"metadata.yaml": "name: A\nseries: [jammy]"}, []string{`metadata.yaml:1: "A" is not a charm name`, "metadata.yaml:2: this is a machine charm"}},
		{files{"metadata.yaml": podspecMetadata + "containers: {}"}, []string{"metadata.yaml:3: containers belongs to sidecar charms"}},
		{files{"metadata.yaml": podspecMetadata, "podspec.yaml": "containers: [{name: a, image: a}]"}, []string{"podspec.yaml:1: no container has a port"}},
		{files{"metadata.yaml": "name: a", "config.yaml": "option: {a: {}}"}, []string{`config.yaml:1: unknown key "option"`}},
		{files{
			"metadata.yaml": "name: a\nstorage: {s: {type: filesystem, minimum-size: 1Gi}}\ncontainers:\n  c:\n    resource: r\n    mounts: [{storage: t}]\nprovides: {e: i}\nrequires: {e: i}",
			"config.yaml":   "options:\n  a: {type: int, default: many}\n  b: {type: list}",
			"squall.yaml":   "value: {}\nmissing-resources: [r]\npatch-service:\n  ports: [0]\n  hooks: [~]",
		}, []string{
			`metadata.yaml:2: "1Gi" is not a size`, `metadata.yaml:5: unknown oci-image resource "r"`, `metadata.yaml:6: unknown storage "t"`,
			`metadata.yaml:8: the endpoint "e" is under provides`, "config.yaml:2: option a: expected int", "config.yaml:3: type must be one of",
			`squall.yaml:1: unknown key "value"`, "squall.yaml:2: unknown oci-image resource", "squall.yaml:4: a port must be", "squall.yaml:5: a hook needs a name",
		}},
	} {
		t.Run(c.want[0], func(t *testing.T) {
			_, err := parse(c.texts)
			check.Problems(t, err, c.want...)
		})
	}
}
