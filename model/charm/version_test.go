package charm_test

import (
	"strings"
	"testing"

	"github.com/squall/squall/model/charm"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

func TestCheckVersion(t *testing.T) {
	const twoSeries = `assumes:
  - k8s-api
  - any-of:
      - all-of: [juju >= 2.9.49, juju < 3]
      - all-of: [juju>=3.4.3, juju < 3.5]`
	for _, test := range []struct{ metadata, takes, refuses, says string }{
		{"", "2.9 2.9.0 3.6.14 4.0 4.0-beta7", "2.7 2.8.11", "sidecar charm: it needs Juju 2.9"},
		{"series: [kubernetes]", "2.7 3.6 3.6.23", "4.0 4.0.1 4.0-rc1 4.1", "Juju 4.0 and later do not run podspec"},
		{"series: [kubernetes]\nmin-juju-version: 2.8.5", "2.8 2.8.5 3.1", "2.7 2.8.4", "min-juju-version 2.8.5"},
		{"series: [kubernetes]\nmin-juju-version: 2.8-beta1", "2.8.0", "2.7.8", "min-juju-version 2.8-beta1"},
		{"assumes: [k8s-api, juju >= 3.6.10]", "3.6 3.6.10 4.0", "3.5 3.6.9", "a assumes juju >= 3.6.10, which Juju"},
		{"assumes: [juju < 3.6]", "3.5 3.5.7", "3.6 3.6.0 4.0", "juju < 3.6"},
		{"assumes: [juju >= 3.6.5, juju < 3.6.3]", "", "3.6", "juju >= 3.6.5 and juju < 3.6.3"},
		{twoSeries, "2.9 2.9.49 3.4 3.4.3", "2.9.48 3.1 3.4.2 3.5", "any-of (all-of (juju >= 2.9.49, juju < 3), all-of"},
		{"assumes: [juju, lxd]", "", "3.6", "assumes lxd,"},
		{"assumes: [{any-of: [lxd, k8s-api]}, {any-of: []}]", "3.6", "", ""},
		{"", "", "three 3.x", "is not a version of Juju"},
	} {
		c := load(t, files{"metadata.yaml": "name: a\n" + test.metadata})
		saved, err := charm.Parse("", c.Files())
		check.OK(t, err)
		for _, c := range []*charm.Charm{c, saved, c.Blank()} {
			for version := range strings.FieldsSeq(test.takes) {
				check.OK(t, c.CheckVersion(version))
			}
			for version := range strings.FieldsSeq(test.refuses) {
				check.Problems(t, c.CheckVersion(version), test.says)
			}
		}
	}
}

func TestBadRequirementsNameTheirLine(t *testing.T) {
	for metadata, want := range map[string]string{
		"assumes:\n- k8s-api\n- juju > 3":             `metadata.yaml:4: "juju > 3" cannot be assumed`,
		"assumes:\n- any-of:\n  - juju >= 3.x":        `metadata.yaml:4: "3.x" is not a version`,
		"assumes:\n- one-of: [juju]":                  "metadata.yaml:3: a group in assumes has one key",
		"assumes:\n- all-of:":                         "metadata.yaml:3: a group in assumes has one key",
		"assumes:\n- all-of: juju":                    "metadata.yaml:3: all-of must be a list",
		"assumes: k8s-api":                            "metadata.yaml:2: assumes must be a list",
		"min-juju-version: new":                       "metadata.yaml:2: min-juju-version must be a version",
		"assumes:" + strings.Repeat("\n- juju", 1001): "metadata.yaml:2: assumes is over the limit of 1000",
	} {
		_, err := parse(files{"metadata.yaml": "name: a\n" + metadata})
		check.Problems(t, err, want)
	}
}

func TestAnAssumedKubernetesVersionIsSaidToBeUnchecked(t *testing.T) {
	c := load(t, files{"metadata.yaml": "name: a\nassumes: [k8s-api >= 1.25]"})
	check.OK(t, c.CheckVersion("3.6"))
	check.Lines(t, c.NotModelled, "metadata.yaml:2: the version of Kubernetes is not checked against k8s-api >= 1.25")
}
