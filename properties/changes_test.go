package properties_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/properties/report"
)

const refusesFast = "the mode fast is not supported"

var north = client.ObjectKey{Namespace: "default", Name: "north"}

func TestChangesFromCRD_SayWhatBecameOfEachField(t *testing.T) {
	g := NewWithT(t)
	s := fleets(t, refusesFast, nil, properties.LeaveOut(".spec.colour"))
	summary, err := properties.Explore(t, s)
	g.Expect(err).NotTo(HaveOccurred())
	var text strings.Builder
	g.Expect(summary.WriteText(&text)).To(Succeed())
	for _, line := range []string{
		`Changed: +fleet \.spec\.replicas \d+, .*\.spec\.motto \d+`,
		`No effect: +fleet \.spec\.verbose \d+\n`,
		`Refused: +fleet \.spec\.shape \d+\n`,
		`Declined: +fleet \.spec\.mode \d+\n`,
		`Not tried: +fleet \.spec\.secretName \(it names`,
	} {
		g.Expect(text.String()).To(MatchRegexp(line))
	}
	g.Expect(summary.Fields["fleet .spec.replicas"].Effect).To(BeNumerically(">", 0))
	g.Expect(summary.Warnings).NotTo(ContainElement(ContainSubstring("refused")))
}

func TestChangesFromCRD_FindAndShrinkAnIgnoredRemoval(t *testing.T) {
	g := NewWithT(t)
	keepsColour := func(old, wanted map[string]string) {
		if wanted["colour"] == "" {
			wanted["colour"] = old["colour"]
		}
	}
	others := properties.LeaveOut(".spec.replicas", ".spec.mode", ".spec.verbose", ".spec.paused", ".spec.motto", ".spec.shape")
	s := fleets(t, refusesFast, keepsColour, others, properties.Values(".spec.colour", new("red"), nil))
	summary, err := properties.Explore(t, s)
	g.Expect(err).To(HaveOccurred())
	found := summary.Violations[0]
	g.Expect(found.Steps).To(ContainElement("unset fleet/north .spec.colour"))
	g.Expect(len(found.Steps)).To(BeNumerically("<=", 4))
	g.Expect(summary.Fields).To(HaveKeyWithValue("fleet .spec.mode", report.Field{LeftAlone: "the test leaves it out"}))

	t.Setenv("SQUALL_REPLAY", found.Dir)
	s.Out = t.TempDir()
	_, err = properties.Explore(t, s)
	g.Expect(err).To(MatchError(ContainSubstring("VIOLATION of " + found.Invariant)))
}

func TestChangesFromCRD_ExcuseOnlyAWishThatCannotComeTrue(t *testing.T) {
	for name, c := range map[string]struct{ fast, steps, want string }{
		"a refusal":        {refusesFast, "set fleet/north .spec.mode fast; settle", ""},
		"another error":    {"the engine broke", "set fleet/north .spec.mode fast; settle", "the engine broke"},
		"the server's":     {`StatefulSet.apps "a" is invalid: spec: Forbidden`, "set fleet/north .spec.mode fast; settle", "is invalid"},
		"a pause":          {"", "set fleet/north .spec.paused true; set fleet/north .spec.replicas 3; settle", ""},
		"a pause by hand":  {"", "pause-it fleet/north; settle", "its status is of generation 1"},
		"a refused value":  {"", "set fleet/north .spec.replicas 0", "was refused"},
		"an unknown field": {"", "set fleet/north .spec.replica 1", `did you mean "replicas"`},
		"no value":         {"", "set fleet/north .spec.replicas", "set KIND/NAME PATH VALUE"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			s := fleets(t, c.fast, nil)
			s.Steps = append(s.Steps, properties.Change("pause-it", func(f *Fleet, _ struct{}) { f.Spec.Paused = true }))
			cluster, err := properties.Start(t, s)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(cluster.Do("create fleet/north", "settle")).To(Succeed())
			err = cluster.Do(c.steps)
			if c.want == "" {
				g.Expect(err).NotTo(HaveOccurred())
				return
			}
			g.Expect(err).To(MatchError(ContainSubstring(c.want)))
			_ = cluster.Stop() // More may follow from it.
		})
	}
}

func TestChangesFromCRD_RefuseWrongOptions(t *testing.T) {
	for want, option := range map[string]properties.FieldOption{
		`did you mean "colour"`:             properties.LeaveOut(".spec.color"),
		`"spec.mode" is no path`:            properties.LeaveOut("spec.mode"),
		`not allow "pink" for .spec.colour`: properties.Values(".spec.colour", "pink"),
		".spec.motto is given no values":    properties.Values[string](".spec.motto"),
	} {
		_, err := properties.Explore(t, fleets(t, "", nil, option))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
	s := copier(t, nil)
	s.Steps = []properties.Step{properties.ChangesFromCRD()}
	_, err := properties.Explore(t, s)
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("none of the Subject's Objects is of a kind in its CRDs")))
}

func TestFiles_BecomeObjects(t *testing.T) {
	g := NewWithT(t)
	s := fleets(t, "", nil)
	s.Objects, s.Runs = properties.Files("testdata/fleet/samples"), 3
	s.Steps = []properties.Step{properties.Change("paint", func(f *Fleet, colour string) { f.Spec.Colour = colour }, "blue")}
	cluster, err := properties.Start(t, s)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(cluster.Do("create fleet/north", "create voyage/empty", "paint fleet/north blue", "settle")).To(Succeed())
	made := &corev1.ConfigMap{}
	g.Expect(cluster.Get(t.Context(), north, made)).To(Succeed())
	g.Expect(made.Data).To(Equal(map[string]string{"replicas": "2", "colour": "blue", "motto": "steady"}))
	g.Expect(cluster.Do("create fleet/patch")).To(MatchError(ContainSubstring("unknown object")))
	g.Expect(cluster.Stop()).To(Succeed())

	summary, err := properties.Explore(t, s)
	g.Expect(err).NotTo(HaveOccurred())
	warnings := slices.Clone(summary.Warnings)
	for i := range warnings {
		warnings[i] = strings.ReplaceAll(warnings[i], "testdata/fleet/samples/", "")
	}
	g.Expect(warnings).To(ConsistOf(
		HavePrefix(`fleet.yaml:4: the field "color" is dropped`),
		HavePrefix("fleet.yaml:1: fleet/north is not created, since variants/fleet.yaml:1 has"),
		HavePrefix("variants/fleet.yaml:6: secret/login is taken for one of Existing"),
		HavePrefix("other.yaml:17: fleet/south is not created, since its kustomization"),
		HavePrefix("other.yaml:1: it is left out"),
		HavePrefix("other.yaml:3: Certificate.cert-manager.io is left out"),
		HavePrefix("other.yaml:7: voyage/later is left out: its CRD names no webhook"),
	))
}

func filesWith(t *testing.T, content string) []client.Object {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a.yaml")
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return properties.Files(path)
}

func TestFiles_NameTheLineOfAMistake(t *testing.T) {
	const fleet = "apiVersion: example.com/v1\nkind: Fleet\n"
	for content, want := range map[string]string{
		"":                                   "a.yaml: it holds no object",
		"a: 1\nb: [\n":                       "a.yaml:2: ",
		fleet + "spec: {}\n":                 "a.yaml:1: name is required",
		"metadata: {name: a}\nkind: Fleet\n": "a.yaml:1: apiVersion is required",
		"#\n" + fleet + "metadata: {name: a}\nspec: {replicas: three}\n": "a.yaml:2: fleet/a does not fit *properties_test.Fleet",
		"apiVersion: example.com/v1\nkind: FLEET\n":                      `a.yaml:2: unknown kind "FLEET"`,
		"apiVersion: example.com/v9\nkind: Fleet\nmetadata: {name: a}\n": "does not serve the version v9",
	} {
		s := fleets(t, "", nil)
		s.Objects = filesWith(t, content)
		_, err := properties.Explore(t, s)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), content)
	}
}

func TestFiles_KeepWhatAnotherSampleNames(t *testing.T) {
	s := fleets(t, "", nil)
	voyage := filesWith(t, "apiVersion: example.com/v1\nkind: Voyage\nmetadata: {name: out}\nspec: {fleetName: north}\n")
	s.Objects, s.Steps, s.Runs = append(voyage, s.Objects...), nil, 12
	s.Ready = func(c *properties.Cluster, _ client.Object) error { return c.Get(t.Context(), north, &Fleet{}) }
	summary, err := properties.Explore(t, s)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	NewWithT(t).Expect(summary.Applications).To(ContainElement("voyage/out"))
}
