package fieldpath

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, text string) (value any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestEveryValueHasAPathOfItsOwn(t *testing.T) {
	for text, want := range map[string]string{
		`[{port: 53, protocol: TCP}, {port: 53, protocol: UDP}]`: "[53/UDP].port [53/UDP].protocol [53].port [53].protocol",
		`[{name: a, value: x}, {name: a, value: z}]`:             "[a#2].name [a#2].value [a].name [a].value",
		`[{type: "1"}, plain]`:                                   "[1#2] [1].type",
		`{a: {b: 1}, a.b: 2, c: 3, c.d: 4}`:                      `.a.b .a\.b .c .c.d`,
	} {
		if got := strings.Join(slices.Sorted(maps.Keys(flatten("", parse(t, text)))), " "); got != want {
			t.Errorf("%s has the paths %s, want %s", text, got, want)
		}
	}
}

func TestADiffIsInTheNotationOfFlatten(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`{c: [{type: Up, s: 1}, {type: Ready, s: 1}]}`, `{c: [{type: Ready, s: 2}]}`, `.c[Ready].s 1 2; .c[Up] {"s":1,"type":"Up"} `},
		{`{env: [{name: A}, {name: B}]}`, `{env: [{name: B}, {name: A}]}`, `.env ["A","B"] ["B","A"]`},
		{`{args: [a, b]}`, `{args: [b]}`, `.args ["a","b"] ["b"]`},
		{`{args: [a, b]}`, `{args: [a, c]}`, `.args[1] "b" "c"`},
		{`{a: null}`, `{b: {c: 1}}`, `.b  {"c":1}`},
	} {
		before, after := parse(t, c.before), parse(t, c.after)
		changes := diff("", before, after)
		var got []string
		for _, change := range changes {
			got = append(got, fmt.Sprintf("%s %s %s", change.Path, change.Old, change.New))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s to %s gives %q, want %q", c.before, c.after, got, c.want)
		}
		for _, field := range Differences(flatten("", before), flatten("", after)) {
			if !slices.ContainsFunc(changes, func(shown Change) bool { return HasPrefix(field.Path, shown.Path) }) {
				t.Errorf("no path of %q covers %s", got, field.Path)
			}
		}
	}
}

func TestHasPrefix(t *testing.T) {
	for _, c := range []struct {
		path, prefix string
		want         bool
	}{
		{".a.example.com/b", `.a.example\.com/b`, true},
		{".ports[53/UDP].name", ".ports[53]", true},
		{".ports[53].name", ".ports[53/UDP]", false},
		{".ports[530].name", ".ports[53]", false},
		{".env[A#2].value", ".env[A].value", true},
		{".env[A].value", ".env[A#2]", false},
	} {
		if HasPrefix(c.path, c.prefix) != c.want {
			t.Errorf("%+v does not hold", c)
		}
	}
}

func TestNoSecretOrVersionReachesADiff(t *testing.T) {
	secret := func(version, value string) *corev1.Secret {
		return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{ResourceVersion: version}, Data: map[string][]byte{"key": []byte(value)}}
	}
	changes := Diff(secret("1", "hunter1"), secret("2", "hunter2"))
	// "cmVkYWN0ZWQt" is "redacted-" in base64.
	if len(changes) != 1 || changes[0].Path != ".data.key" || !strings.HasPrefix(string(changes[0].New), `"cmVkYWN0ZWQt`) {
		t.Errorf("the diff is %s", changes)
	}
}

func TestObjectsThatCameAsJSONAreComparedAndMasked(t *testing.T) {
	for text, masked := range map[string]bool{
		`{apiVersion: v1, kind: Secret, stringData: {key: %s}}`:           true,
		`{apiVersion: example.com/v1, kind: Choir, spec: {password: %s}}`: true,
		`{apiVersion: example.com/v1, kind: Choir, spec: {song: %s}}`:     false,
	} {
		with := func(value string) *unstructured.Unstructured {
			return &unstructured.Unstructured{Object: parse(t, fmt.Sprintf(text, value)).(map[string]any)}
		}
		changes := Diff(with("hunter2hunter2"), with("swordfish99"))
		if len(changes) != 1 || strings.Contains(string(changes[0].New), "swordfish") == masked {
			t.Errorf("%s: %s", text, changes)
		}
	}
}
