package cli

import (
	"archive/zip"
	"bytes"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

// cleanFiles has one file of each kind.
var cleanFiles = map[string]string{
	"s.yaml":             steps("juju deploy b.yaml --overlay o.yaml", "kubectl apply -f m.yaml", "juju deploy webapp -n 3", "juju add-unit webapp -n 2", "kubectl delete configmap/menu", "settle"),
	"b.yaml":             "bundle: kubernetes\napplications:\n  cafe:\n    charm: ./cafe\n    scale: 2\n    options:\n      motto: crème brûlée 😀\n",
	"o.yaml":             "applications:\n  cafe:\n    options:\n      port: 81\n",
	"m.yaml":             "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: menu\ndata:\n  dish: crêpe\n",
	"h.yaml":             "webapp:\n  patch-service:\n    ports:\n      - 82\n",
	"cafe/metadata.yaml": "name: cafe\nseries:\n  - kubernetes\n",
	"cafe/config.yaml":   "options:\n  motto:\n    type: string\n  port:\n    type: int\n    default: 80\n",
	"cafe/squall.yaml":   "values:\n  tag: 3\n",
	"cafe/podspec.yaml": "version: 2\ncontainers:\n  - name: cafe\n    image: 'cafe:%(tag)s'\n    config:\n      MOTTO: '%(motto)s'\n    ports:\n      - containerPort: 80\n" +
		"    kubernetes:\n      readinessProbe:\n        tcpSocket:\n          port: 80\n",
}

func digestOf(t *testing.T, folder string, change func(name, content string) string) string {
	t.Helper()
	var files []string
	for name, content := range cleanFiles {
		files = append(files, filepath.Join(folder, name), change(name, content))
	}
	inFolder(t, files...)
	return squall(t, "run", filepath.Join(folder, "s.yaml"), "--hints", filepath.Join(folder, "h.yaml"), "--format", "json").exits(t, exitHeld).summary(t).Digest.String()
}

func asItIs(_, content string) string { return content }

func utf16(order unicode.Endianness) func(string) string {
	return func(text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		return encoded
	}
}

func TestFilesAsPeopleSaveThemGiveTheSameRun(t *testing.T) {
	clean := digestOf(t, ".", asItIs)
	asJSON := func(text string) string {
		data, _ := yaml.YAMLToJSON([]byte(text))
		return string(data)
	}
	for form, change := range map[string]func(string) string{
		"CRLF":             strings.NewReplacer("\n", "\r\n").Replace,
		"byte-order mark":  func(text string) string { return "\ufeff" + text },
		"UTF-16":           utf16(unicode.LittleEndian),
		"UTF-16, big":      utf16(unicode.BigEndian),
		"no final newline": strings.TrimSpace,
		"trailing spaces":  strings.NewReplacer("\n", "  \n").Replace,
		"comments":         func(text string) string { return "# été\n" + strings.ReplaceAll(text, "\n", " # why: {{ x }}\n") },
		"leading ---":      func(text string) string { return "---\n" + text },
		"empty documents":  func(text string) string { return "---\n# none\n---\n" + text + "---\n" },
		"JSON":             asJSON,
		"JSON with tabs": func(text string) string {
			return strings.NewReplacer("{\"", "{\n\t\"", ",\"", ",\n\t\"").Replace(asJSON(text))
		},
		"JSON in ASCII": func(text string) string {
			return strings.NewReplacer("😀", `\ud83d\ude00`, "è", `\u00e8`, "/", `\/`).Replace(asJSON(text))
		},
		"quoted numbers": func(text string) string {
			return regexp.MustCompile(`(?m)([:-] )(\d+)$`).ReplaceAllString(text, `$1"$2"`)
		},
	} {
		t.Run(form, func(t *testing.T) {
			if digestOf(t, ".", func(_, content string) string { return change(content) }) != clean {
				t.Error("the run differs")
			}
		})
	}
	if digestOf(t, "Mes documents/été 1", asItIs) != clean {
		t.Error("the run differs in a folder with accents")
	}
	// Each file must bear on the digest, or the above would say nothing of it.
	for name, edit := range map[string][2]string{
		"b.yaml": {"crème", "creme"}, "m.yaml": {"crêpe", "crepe"}, "h.yaml": {"82", "83"}, "o.yaml": {"81", "83"}, "cafe/squall.yaml": {"3", "4"}, "cafe/podspec.yaml": {"port: 80", "port: 83"},
	} {
		if digestOf(t, ".", func(file, content string) string {
			if file == name {
				return strings.Replace(content, edit[0], edit[1], 1)
			}
			return content
		}) == clean {
			t.Errorf("a change in %s does not show", name)
		}
	}
}

func TestStepsAsPeoplePasteThemGiveTheSameRun(t *testing.T) {
	clean := digestOf(t, ".", asItIs)
	for _, edit := range [][2]string{
		{"- juju", "- $ juju"}, {"- juju", "- ubuntu@host:~/work$ sudo /snap/bin/juju"}, {"- kubectl", "- microk8s.kubectl"}, {"- kubectl", "- $ sudo microk8s kubectl"},
		{"-n 3", "-n3"}, {"-n 3", "--num-units=3"}, {"-n 2", "--num-units 2"}, {"deploy webapp", "deploy cs:~owner/webapp-1"}, {"deploy webapp", "deploy\u00a0ch:webapp"},
	} {
		if digestOf(t, ".", func(_, content string) string { return strings.ReplaceAll(content, edit[0], edit[1]) }) != clean {
			t.Errorf("the run differs with %q", edit[1])
		}
	}
}

func TestWhatIsAmbiguousIsRefusedWithItsCause(t *testing.T) {
	noMark, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(cleanFiles["o.yaml"])
	for says, content := range map[string]string{
		"f.yaml:7: the byte 0xe8 is not UTF-8":             strings.Replace(cleanFiles["b.yaml"], "è", "\xe8", 1),
		"f.yaml:1: the control character 0x00 is not text": noMark,
		"f.yaml:3: this is a Jinja template":               "bundle: kubernetes\napplications:\n{% if tls %}\n  ca: {charm: ca}\n{% endif %}\n",
		"f.yaml:5: this is a Jinja template":               "bundle: kubernetes\napplications:\n  ca:\n    charm: ca\n    scale: {{ units }}\n",
		"f.yaml:2: only placeholders are filled in":        "containers:\n{% for c in all %}\n- name: a\n{% endfor %}\n",
		"f.yaml:1: this is a machine bundle":               "series: jammy\napplications: {db: {charm: db, num_units: 1}}\n",
	} {
		inFolder(t, "f.yaml", content)
		mustContain(t, squall(t, "check", "f.yaml").exits(t, exitUsage).stderr, says)
	}
	inFolder(t, "s.yaml", steps("juju remove-application a –force", "juju config a b=“c d”", "setle", "fault etcd-timeout --outcom lost")+"sede: 1\n")
	mustContain(t, squall(t, "run", "s.yaml").exits(t, exitUsage).stderr, `s.yaml:4: "–" is a dash`, `s.yaml:5: "“" is a curly quote`,
		`s.yaml:6: unknown step "setle"; did you mean "settle"?`, `did you mean "--outcome"?`, `s.yaml:8: unknown key "sede"; did you mean "seed"?`)
	inFolder(t, "b.yaml", "bundle: kubernetes\napplications:\n  web: {charm: webapp, scale: many}\n  Db: {charm: db}\nrelations: [[web], [wbe, Db]]\n")
	mustContain(t, squall(t, "check", "b.yaml").exits(t, exitUsage).stderr, "b.yaml:3: scale must be", `b.yaml:4: "Db" is not`, "b.yaml:5: a relation must be", `did you mean "web"?`)
}

func packed(files map[string]string) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		f, _ := w.Create(name)
		_, _ = f.Write([]byte(files[name]))
	}
	_ = w.Close()
	return archive.String()
}

func TestAPackedCharmIsReadAsItsFolder(t *testing.T) {
	clean, members := digestOf(t, ".", asItIs), map[string]string{"src/charm.py": "pass"}
	for name, content := range cleanFiles {
		if inner, ok := strings.CutPrefix(name, "cafe/"); ok {
			members[inner] = content
		}
	}
	for _, reference := range []string{"./cafe_ubuntu-22.04-amd64.charm", "ch:cafe"} {
		inFolder(t, "cafe_ubuntu-22.04-amd64.charm", packed(members), "b.yaml", strings.Replace(cleanFiles["b.yaml"], "./cafe", reference, 1),
			"s.yaml", cleanFiles["s.yaml"], "o.yaml", cleanFiles["o.yaml"], "m.yaml", cleanFiles["m.yaml"], "h.yaml", cleanFiles["h.yaml"])
		if squall(t, "run", "s.yaml", "--hints", "h.yaml", "--format", "json").exits(t, exitHeld).summary(t).Digest.String() != clean {
			t.Errorf("the run differs with %s", reference)
		}
	}
	passes(t, "cafe_ubuntu-22.04-amd64.charm")
}
