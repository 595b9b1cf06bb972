package cli

import (
	"slices"
	"strings"
	"testing"
)

func statusOf(version string) string {
	return "model: {name: m, type: caas, version: " + version + "}\napplications:\n" +
		"  gateway: {charm: gateway, charm-name: gateway, scale: 1}\n"
}

func TestAHitDefectNamesTheReleaseToInstall(t *testing.T) {
	inFolder(t, "s.yaml", steps("juju deploy webapp", "juju scale-application webapp 3"))
	args := []string{"run", "s.yaml", "--juju", "3.6.14"}
	mustContain(t, squall(t, args...).exits(t, exitViolated).stdout, "Juju:         3.6.14, with", "early-scale-lost: install Juju 3.6.")
	s := squall(t, append(args, "--format", "json")...).summary(t)
	fix := s.Violations[0].FixedIn["early-scale-lost"]
	for _, d := range s.Defects {
		if (d.Name == "early-scale-lost") != (d.FixedIn == fix) {
			t.Errorf("%+v, and the finding says %q", d, fix)
		}
	}
	if on := squall(t, "run", "s.yaml", "--juju", fix, "--format", "json").summary(t).Releases[0].Defects; slices.Contains(on, "early-scale-lost") {
		t.Errorf("%s still has %v", fix, on)
	}
	mustContain(t, squall(t, "list", "defects", "--juju", "3.6.14").stdout, "(fixed in "+fix+")")
	if listed := squall(t, "list", "defects", "--juju", fix).stdout; strings.Contains(listed, "early-scale-lost") {
		t.Errorf("%s lists\n%s", fix, listed)
	}
}

func TestAVersionWithNoKnownDefectIsNotSaidToHaveNone(t *testing.T) {
	inFolder(t, "s.yaml", steps("juju deploy keeper"))
	for _, command := range []string{"check s.yaml --runs 1", "run s.yaml", "bugs", "list defects"} {
		r := squall(t, append(strings.Fields(command), "--juju", "2.6")...).exits(t, exitHeld)
		mustContain(t, r.stderr, "Squall knows no defect of Juju 2.6", "does not show that the release has none")
	}
}

func TestEachStatusGivesItsOwnVersion(t *testing.T) {
	inFolder(t, "a.yaml", statusOf("3.1.5"), "b.yaml", statusOf("9.9.9"))
	args := []string{"a.yaml", "b.yaml", "--seed", "1", "--runs", "5", "--commands", "none", "--faults", "reboot"}
	s := checked(t, exitViolated, args...)
	if r := s.Releases[0]; r.Input != "a.yaml" || r.Version != "3.1.5" || !slices.Contains(r.Defects, "service-reset") {
		t.Errorf("%+v", s.Releases)
	}
	for _, f := range s.Violations {
		if f.Input != "a.yaml" {
			t.Errorf("found in the reference model: %+v", f)
		}
	}
	mustContain(t, strings.Join(s.Warnings, "\n"), "b.yaml: its version is not used")
	if s = checked(t, exitHeld, append(args, "--defects", "none")...); s.Releases != nil {
		t.Errorf("--defects leaves %+v", s.Releases)
	}
	if s = checked(t, exitViolated, append(args, "--juju", "3.6")...); len(s.Releases) != 1 || s.Releases[0].Version != "3.6" {
		t.Errorf("--juju leaves %+v", s.Releases)
	}
}

func TestACharmThatItsJujuRefusesIsNamedAndNeverPasses(t *testing.T) {
	inFolder(t,
		"old.yaml", "bundle: kubernetes\napplications:\n  keeper: {charm: keeper, scale: 1}\n",
		"both.yaml", "bundle: kubernetes\napplications:\n  keeper: {charm: keeper, scale: 1}\n  web: {charm: webapp, scale: 1}\n",
		"s.yaml", steps("juju deploy keeper", "juju destroy-model"))
	calm := []string{"--juju", "4.0", "--seed", "1", "--runs", "2", "--commands", "none", "--faults", "none"}
	s := checked(t, exitHeld, append(calm, "both.yaml")...)
	mustContain(t, strings.Join(s.NotModelled, "\n"), "both.yaml: keeper is not checked", "podspec")
	mustContain(t, checked(t, exitBroken, append(calm, "both.yaml", "old.yaml")...).Reason, "nothing of old.yaml", "podspec")
	mustContain(t, checked(t, exitBroken, append(calm, "s.yaml")...).Reason, "nothing of s.yaml", "podspec")
	mustContain(t, squall(t, "run", "s.yaml", "--juju", "4.0").exits(t, exitBroken).stdout, "INCONCLUSIVE", "podspec")

	s = squall(t, "check", "--format", "json", "--juju", "4.0", "--runs", "8", "--commands", "none", "--faults", "none").summary(t)
	mustContain(t, strings.Join(s.Warnings, "\n"), "Juju 4.0 does not run podspec charms")
	if s.Commands["juju deploy"] < s.Runs {
		t.Errorf("%d runs had %v accepted", s.Runs, s.Commands)
	}
}

func TestAScenariosUnknownVersionIsAnError(t *testing.T) {
	inFolder(t, "s.yaml", steps("settle")+"juju: latest\n")
	for _, command := range []string{"check", "run"} {
		mustContain(t, squall(t, command, "s.yaml").exits(t, exitUsage).stderr, `s.yaml:5: "latest" is not a Juju version`)
	}
}

func TestAVersionIsTakenAsJujuPrintsIt(t *testing.T) {
	inFolder(t, "s.yaml", steps("juju deploy webapp"))
	for given, want := range map[string]string{"3.6.14.1-genericlinux-amd64": "3.6.14", "4.0-rc1-ubuntu-arm64": "4.0-rc1", "v3.5": "3.5"} {
		if s := checked(t, exitHeld, "s.yaml", "--runs", "1", "--juju", given); s.Releases[0].Version != want {
			t.Errorf("%s gives %+v", given, s.Releases)
		}
	}
}
