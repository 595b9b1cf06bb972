package cli

import (
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// overLimits holds a file for each limit, by a part of the message that names it.
func overLimits() map[string]string {
	const head = "bundle: kubernetes\napplications:\n"
	applications := func(n int) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, "  a%d: {charm: webapp, scale: 1}\n", i)
		}
		return head + text.String()
	}
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	return map[string]string{
		"check|size|over the limit of 16 MiB":                head + "# " + strings.Repeat("x", 16<<20),
		"check|nesting|deeper than the limit of 200":         head + "  a: " + strings.Repeat("[", 201) + strings.Repeat("]", 201),
		"check|endless nesting|deeper than the limit of 200": head + "  a: " + strings.Repeat("[", 400_000),
		"check|alias bomb|aliases expand past the limit":     head + bomb,
		"check|podspec bomb|aliases expand past the limit":   "containers: [{name: %(name)s}]\n" + bomb,
		"check|applications|over the limit of 5000":          applications(5001),
		"check|most applications|5,000 applications":         applications(400_000),
		"check|dense|500,000 keys and values":                head + "  a: [" + strings.Repeat("1,", 8_000_000) + "]",
		"check|units|limited to 50000":                       head + "  a: {charm: webapp, scale: 25000}\n  b: {charm: webapp, scale: 25001}\n",
		"check|packed bomb|over the limit of 16 MiB":         packed(map[string]string{"metadata.yaml": strings.Repeat(" ", 100<<20)}),
		"run|units of steps|50000 units":                     steps("juju deploy webapp a -n 50000", "juju deploy webapp b"),
		"run|steps|over the limit of 100000 steps":           steps(strings.Split(strings.Repeat(",settle", 100_001)[1:], ",")...),
		"run|most steps|100,000 steps":                       "version: 1\nsteps:\n" + strings.Repeat("- settle\n", 1_800_000),
		"run|one line of steps|100000 steps":                 steps(strings.Repeat("a;", 8_000_000)),
	}
}

func TestEachLimitIsRefusedBeforeMemoryIsSpent(t *testing.T) {
	for name, content := range overLimits() {
		parts := strings.Split(name, "|")
		t.Run(parts[1], func(t *testing.T) {
			inFolder(t, "f.yaml", content)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			mustContain(t, squall(t, parts[0], "f.yaml").exits(t, exitUsage).stderr, "f.yaml", parts[2])
			// All that was ever allocated is more than was held at once.
			if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 256<<20 {
				t.Errorf("it allocated %d MiB", (after.TotalAlloc-before.TotalAlloc)>>20)
			}
		})
	}
}

func BenchmarkRefusal(b *testing.B) {
	for name, content := range overLimits() {
		parts, path := strings.Split(name, "|"), filepath.Join(b.TempDir(), "f.yaml")
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			b.Fatal(err)
		}
		b.Run(parts[1], func(b *testing.B) {
			for b.ReportAllocs(); b.Loop(); {
				Main(b.Context(), []string{parts[0], path}, io.Discard, io.Discard)
			}
		})
	}
}

func TestArchivesAndIncludesStayInTheirFolder(t *testing.T) {
	including := func(what string) string {
		return "bundle: kubernetes\napplications:\n  a: {charm: a, options: {x: '" + what + "'}}\n"
	}
	inFolder(t, "outside.txt", "private", "in/note.txt", "hello",
		"in/up.yaml", including("include-file://../outside.txt"), "in/link.yaml", including("include-base64://link"), "in/good.yaml", including("include-base64://note.txt"),
		"up.charm", packed(map[string]string{"metadata.yaml": "name: a", "../config.yaml": ""}), "empty.charm", packed(map[string]string{"a/metadata.yaml": "name: a"}),
		"s.yaml", steps("juju deploy in/good.yaml"))
	outside, _ := filepath.Abs("outside.txt")
	if err := os.WriteFile("in/absolute.yaml", []byte(including("include-file://"+outside)), 0o644); err != nil || os.Symlink(outside, "in/link") != nil {
		t.Fatal(err)
	}
	for file, says := range map[string]string{
		"in/up.yaml": "up.yaml:3: cannot include ../outside.txt: it is outside the folder", "in/absolute.yaml": "it is outside the folder",
		"in/link.yaml": "link.yaml:3: cannot include link: path escapes", "up.charm": `"../config.yaml" reaches outside the archive`, "empty.charm": "not a charm",
	} {
		mustContain(t, squall(t, "check", file).exits(t, exitUsage).stderr, says)
	}
	squall(t, "run", "s.yaml", "--out", "out").exits(t, exitHeld)
	mustContain(t, read(t, "out/scenario.yaml"), "x=aGVsbG8=")
}

// unpacked returns a file with the data of a report page written out.
func unpacked(t *testing.T, content string) string {
	found := regexp.MustCompile(`id="data"[^>]*>([^<]+)<`).FindStringSubmatch(content)
	if found == nil {
		return content
	}
	reader, err := gzip.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(found[1])))
	if err != nil {
		t.Fatal(err)
	}
	data, _ := io.ReadAll(reader)
	return content + string(data)
}

func TestNoOutputHoldsASecret(t *testing.T) {
	const secret, key = "hunter2", "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----\n"
	inFolder(t, "tls.pem", key,
		"c/metadata.yaml", "name: c\nseries: [kubernetes]\n",
		"c/podspec.yaml", `version: 3
configMaps: {settings: {api_token: hunter2, dsn: "pg://u:hunter2@db"}}
containers:
- name: c
  imageDetails: {imagePath: c, password: $Xhunter2}
  args: [--db-password=hunter2]
  envConfig: {DB_PASSWORD: pa$hunter2, ADMIN: "%(admin_password)s"}
  ports: [{containerPort: 80}]
kubernetesResources:
  secrets: [{name: s, stringData: {a: x$hunter2}}]
`,
		"b.yaml", "bundle: kubernetes\napplications: {c: {charm: ./c, scale: 1, options: {certificate: 'include-file://tls.pem'}}}",
		"m.yaml", `{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: p, image: p, env: [{name: ROOT_PASSWORD, value: hunter2}]}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: m}, data: {url: "https://a:hunter2@b", session-key: hunter2}}
---
{apiVersion: v1, kind: Secret, metadata: {name: t}, stringData: {a: hunter2}}
`,
		"s.yaml", steps("juju deploy b.yaml", "kubectl apply -f m.yaml", `kubectl patch cm m -p '{"data":{"token":"hunter2"}}'`, "settle", "expect units c 7"))
	for _, more := range [][]string{{"--out", "out"}, {"--format", "json"}, {"--format", "junit"}} {
		r := squall(t, append([]string{"run", "s.yaml", "--set", "admin_password=" + secret}, more...)...).exits(t, exitViolated)
		if strings.Contains(r.stdout+r.stderr, secret) {
			t.Errorf("%s%s", r.stdout, r.stderr)
		}
	}
	if err := filepath.WalkDir("out", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && regexp.MustCompile(secret+"|aHVudGVyM").MatchString(unpacked(t, read(t, path))) {
			t.Errorf("%s holds a secret", path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	if again := squall(t, "run", "out").exits(t, exitViolated); strings.Contains(again.stderr, "differs") {
		t.Errorf("the folder does not replay exactly: %s", again.stderr)
	}
	mustContain(t, read(t, "out/cluster.json"), "ROOT_PASSWORD", "DB_PASSWORD", "--db-password=redacted-")
}
