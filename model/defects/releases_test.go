package defects

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

func find(t *testing.T, name Name) Defect {
	t.Helper()
	d, err := Find(string(name))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func has(t *testing.T, version string, name Name) bool {
	t.Helper()
	found, err := InVersion(version)
	if err != nil {
		t.Fatal(err)
	}
	return slices.ContainsFunc(found, func(d Defect) bool { return d.Name == name })
}

func TestAVersionHasOnlyItsOwnDefects(t *testing.T) {
	for _, c := range []struct {
		name          Name
		with, without string
	}{
		{
			OrphanStatefulSet,
			"3.6 3.6.13 3.6.14 v3.6.14 3.6.14.1 3.6.14-genericlinux-amd64 3.6.14.1-ubuntu-arm64",
			"3.5 3.6-beta1 3.6.2 3.6.12 3.6.19 3.6.19.1 3.6.23 3.6.100 4.0",
		},
		{
			UnitCounterSurvives,
			"2.9 2.9-rc12 2.9.3 2.9.18-focal-amd64 4.0 4.0-beta7.1 4.0-rc1 4.0-rc1-genericlinux-amd64 4.0.0 4.0.5",
			"2.8 2.9.21 2.9.44 3.0 3.5 3.6.14 4.0.11 4.1-beta2",
		},
		{SilentResourceError, "2.9.57 3.0 3.3.1 3.5 3.6.23", "2.8 4.0"},
		{ServiceReset, "2.9.0 3.0.3 3.4 3.5.7 4.0.16", "2.8.11 4.1"},
		{RBACRecreate, "2.7.0 2.9.43 3.0.3 3.1.5 3.2.0", "2.6 2.9.45 3.1.6 3.2.2 3.3"},
		{NestedMounts, "", strings.Join(allSeries, " ")},
	} {
		for version := range strings.FieldsSeq(c.with) {
			if !has(t, version, c.name) {
				t.Errorf("%s lacks %s", version, c.name)
			}
		}
		for version := range strings.FieldsSeq(c.without) {
			if has(t, version, c.name) {
				t.Errorf("%s has %s", version, c.name)
			}
		}
	}
}

func TestEachSeriesFrom27To40HasDefects(t *testing.T) {
	for _, series := range allSeries {
		found, err := InSeries(series)
		want := compareSeries(series, "2.7") >= 0 && compareSeries(series, "4.0") <= 0
		if err != nil || len(found) > 0 != want {
			t.Errorf("%s has %d defects, and the error %v", series, len(found), err)
		}
	}
}

func TestWhatIsNoVersionIsRefused(t *testing.T) {
	for want, versions := range map[string][]string{
		"is not a Juju version": {
			"", "3", "latest", "3.6/stable", "3.6.", "3.6.x", "3,6", "3.6.014", "3.6.-1", "3.6-rc", "3.6.14 4.0", "3.6.1.2.3",
		},
		"unknown Juju series": {"3.7", "2.10", "5.0", "3.60.1", "03.6", "0.0"},
	} {
		for _, version := range versions {
			_, err := InVersion(version)
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", version, err, want)
			}
		}
	}
}

func TestFixedInNamesTheReleaseToInstall(t *testing.T) {
	for _, c := range []struct {
		name       Name
		from, want string
	}{
		{OrphanStatefulSet, "", "3.6.19"},
		{OrphanStatefulSet, "3.6", "3.6.19"},
		{OrphanStatefulSet, "3.6.14-genericlinux-amd64", "3.6.19"},
		{OrphanStatefulSet, "3.6.19", ""},
		{OrphanStatefulSet, "2.9", ""},
		{OrphanStatefulSet, "nonsense", ""},
		{UnitCounterSurvives, "", "4.0.11"},
		{UnitCounterSurvives, "2.9.18", "2.9.21"},
		{UnitCounterSurvives, "2.9.44", ""},
		{UnitCounterSurvives, "3.6", ""},
		{UnitCounterSurvives, "4.0-rc1", "4.0.11"},
		{RBACRecreate, "2.8.3", "2.9.45"},
		{RBACRecreate, "3.0", "3.1.6"},
		{ServiceReset, "3.5", ""},
		{NestedMounts, "", ""},
	} {
		if got := find(t, c.name).FixedIn(c.from); got != c.want {
			t.Errorf("%s from %q: got %q, want %q", c.name, c.from, got, c.want)
		}
	}
}

func TestProvenanceKeepsKnownAndPresumedApart(t *testing.T) {
	for name, want := range map[Name]string{
		OrphanStatefulSet: "juju/juju#21722, reported against 3.6.13; fixed by PR 21786, in 3.6.19",
		SilentResourceError: "LP 1946382, juju/juju#22552, reported against 2.9 and 3.6; " +
			"presumed in 3.0, 3.1, 3.2, 3.3, 3.4 and 3.5; no upstream fix is known",
		UnitCounterSurvives: "LP 1946382, juju/juju#21455, reported against 2.9, 4.0.0 and 4.0.1; " +
			"fixed by PR 13527, in 2.9.21, and PR 22329, in 4.0.11",
		RBACRecreate: "LP 1895598, reported against 2.8, and seen in the code of 2.7, 2.9, 3.0, 3.1 and 3.2; " +
			"fixed by PR 15860, in 2.9.45, 3.1.6 and 3.2.2 (worked out from dates)",
	} {
		if got := find(t, name).Provenance(); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestTheHistoryAgreesWithItself(t *testing.T) {
	for _, d := range All() {
		if len(d.Series) == 0 && d.Name != NestedMounts {
			t.Errorf("%s has no history", d.Name)
		}
		if !slices.IsSortedFunc(d.Series, compareSeries) {
			t.Errorf("%s: the series are out of order", d.Name)
		}
		for _, s := range history[d.Name] {
			if s.sources == "" || (s.fix == "") != (s.fixed == "") {
				t.Errorf("%s in %s: it needs sources, and a fix needs its release", d.Name, s.series)
			}
			for _, version := range append([]string{cmp.Or(s.since, s.series)}, s.reported...) {
				if !strings.HasPrefix(version, s.series) || !has(t, version, d.Name) {
					t.Errorf("%s in %s: %s should be of that series, and have it", d.Name, s.series, version)
				}
			}
			if s.fixed != "" && (!strings.HasPrefix(s.fixed, s.series+".") || has(t, s.fixed, d.Name)) {
				t.Errorf("%s in %s: %s should be of that series, and lack it", d.Name, s.series, s.fixed)
			}
		}
	}
}

func TestTheDocsPrintTheHistory(t *testing.T) {
	var table strings.Builder
	table.WriteString("| Defect | Series | Known from | Fixed in | Sources |\n|---|---|---|---|---|\n")
	for _, d := range All() {
		name := "`" + string(d.Name) + "`"
		for _, s := range history[d.Name] {
			series, known, fixed := s.series, "the code", "not known"
			if s.since != "" {
				series += ", from " + s.since
			}
			if len(s.reported) > 0 {
				known = "a report on " + list(s.reported)
			}
			if s.fixed != "" {
				fixed = s.fixed + " (" + s.fix + ")"
			}
			if s.dated {
				fixed += " †"
			}
			fmt.Fprintf(&table, "| %s | %s | %s | %s | %s |\n", name, series, known, fixed, s.sources)
			name = ""
		}
		if between := d.between(); len(between) > 0 {
			fmt.Fprintf(&table, "|  | %s | presumed | not known | They lie between those above |\n", list(between))
		}
	}
	page, err := os.ReadFile("../../docs/versions.md")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(page), table.String()+"\n") {
		t.Errorf("docs/versions.md should have this table:\n%s", &table)
	}
}
