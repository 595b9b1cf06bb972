package defects

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"
)

// allSeries are the series of Juju since 2.0, oldest first.
var allSeries = []string{
	"2.0", "2.1", "2.2", "2.3", "2.4", "2.5", "2.6", "2.7", "2.8", "2.9",
	"3.0", "3.1", "3.2", "3.3", "3.4", "3.5", "3.6",
	"4.0", "4.1",
}

// versionForm is a series, then a patch number or a pre-release with an optional build number and platform.
var versionForm = regexp.MustCompile(
	`^v?(\d+\.\d+)(?:(?:\.(\d+)|-(alpha|beta|rc)(\d+))(?:\.\d+)?(?:-[a-z][a-z0-9]*-[a-z][a-z0-9]*)?)?$`)

// version is a series of Juju, or one release of it.
type version struct {
	series string
	// release is in the form that semver compares. It is empty for a whole series.
	release string
}

func parseVersion(text string) (version, error) {
	m := versionForm.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return version{}, notVersion(text)
	}
	v := version{series: m[1]}
	if !slices.Contains(allSeries, v.series) {
		return version{}, fmt.Errorf("unknown Juju series %q; Squall knows 2.0 to 2.9, 3.0 to 3.6, 4.0 and 4.1", v.series)
	}
	switch patch, stage, number := m[2], m[3], m[4]; {
	case patch != "":
		v.release = "v" + v.series + "." + patch
	case stage != "":
		v.release = "v" + v.series + ".0-" + stage + "." + number
	default:
		return v, nil
	}
	if !semver.IsValid(v.release) {
		return version{}, notVersion(text)
	}
	return v, nil
}

func notVersion(text string) error {
	return fmt.Errorf("%q is not a Juju version; give a series such as 3.6, or a release such as 3.6.14", text)
}

// before reports whether a release is older than one that the catalogue names.
func (v version) before(release string) bool { return semver.Compare(v.release, "v"+release) < 0 }

func (v version) wholeSeries() version { return version{series: v.series} }

func compareSeries(a, b string) int { return semver.Compare("v"+a, "v"+b) }
