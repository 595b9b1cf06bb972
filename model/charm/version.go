package charm

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/sim/document"
)

// release is a major, a minor, a patch and a build number. A beta or a candidate counts as the release that it
// leads to.
type release [4]int

var (
	firstWithSidecars   = release{2, 9}
	firstWithoutPodspec = release{4, 0}

	versionPattern = regexp.MustCompile(`^(\d{1,9})(?:\.(\d{1,9})(?:\.(\d{1,9})|-[a-z]+\d{0,9})?(?:\.(\d{1,9}))?)?$`)
	featurePattern = regexp.MustCompile(`^([a-z][a-z0-9-]*[a-z0-9])(?:\s*(>=|<)\s*(\S+))?$`)
)

// parseRelease reads 3, 3.6, 3.6.14 or 4.0-beta7. The first two are not exact.
func parseRelease(text string) (r release, exact, ok bool) {
	parts := versionPattern.FindStringSubmatch(text)
	if parts == nil {
		return r, false, false
	}
	for i := range r {
		r[i], _ = strconv.Atoi(parts[i+1]) // What is left out is 0.
	}
	return r, parts[3] != "" || strings.Contains(text, "-"), true
}

func (r release) before(other release) bool { return slices.Compare(r[:], other[:]) < 0 }

// maxRequirements bounds a charm's assumes, which is tried once for each release that it names.
const maxRequirements = 1000

// The groups of requirements, and the features that a model on Kubernetes has.
const (
	anyOf       = "any-of"
	allOf       = "all-of"
	jujuFeature = "juju"
	k8sFeature  = "k8s-api"
)

// requirement is an entry of a charm's assumes: a feature, or a group of requirements.
type requirement struct {
	// name is a feature's, or anyOf or allOf.
	name string
	// operator is >= or <, or empty for any version.
	operator, version string
	group             bool
	members           []requirement
}

func (c *Charm) readVersions(root document.Node) {
	left := maxRequirements
	c.assumes = c.readRequirements(root.Get("assumes"), &left)
	if left < 0 {
		root.Get("assumes").Errorf("assumes is over the limit of %d entries", maxRequirements)
	}
	if least := root.Get("min-juju-version"); !least.Missing() {
		c.minVersion = least.Text()
		if _, _, ok := parseRelease(c.minVersion); !ok {
			least.Errorf("min-juju-version must be a version, such as 2.8.0, not %q", c.minVersion)
		}
	}
}

func (c *Charm) readRequirements(list document.Node, left *int) (requirements []requirement) {
	for _, item := range list.Items() {
		*left--
		if *left < 0 {
			break
		}
		if !item.IsMap() {
			requirements = append(requirements, c.readFeature(item))
			continue
		}
		entries := item.Entries()
		if len(entries) != 1 || (entries[0].Key != anyOf && entries[0].Key != allOf) || entries[0].Missing() {
			item.Errorf("a group in assumes has one key, any-of or all-of, with a list")
			continue
		}
		members := c.readRequirements(entries[0].Node, left)
		requirements = append(requirements, requirement{name: entries[0].Key, group: true, members: members})
	}
	return requirements
}

func (c *Charm) readFeature(n document.Node) requirement {
	parts := featurePattern.FindStringSubmatch(strings.TrimSpace(n.Text()))
	if parts == nil {
		n.Errorf("%q cannot be assumed: give a feature, such as k8s-api, juju >= 3.4 or juju < 4", n.Text())
		return requirement{}
	}
	r := requirement{name: parts[1], operator: parts[2], version: parts[3]}
	_, _, ok := parseRelease(r.version)
	switch {
	case r.operator == "":
	case !ok:
		n.Errorf("%q is not a version: write it as 3, 3.4 or 3.4.2", r.version)
	case r.name == k8sFeature:
		c.ignore(n, "the version of Kubernetes is not checked against "+r.String())
	}
	return r
}

func (r requirement) String() string {
	if !r.group {
		return strings.TrimSpace(r.name + " " + r.operator + " " + r.version)
	}
	members := make([]string, len(r.members))
	for i, member := range r.members {
		members[i] = member.String()
	}
	return r.name + " (" + strings.Join(members, ", ") + ")"
}

// MarshalYAML writes the requirement as metadata.yaml has it.
func (r requirement) MarshalYAML() (any, error) {
	if r.group {
		return map[string][]requirement{r.name: r.members}, nil
	}
	return r.String(), nil
}

func (r requirement) metBy(juju release) bool {
	met := func(member requirement) bool { return member.metBy(juju) }
	switch {
	case r.group && r.name == anyOf:
		return len(r.members) == 0 || slices.ContainsFunc(r.members, met)
	case r.group:
		return !slices.ContainsFunc(r.members, func(member requirement) bool { return !met(member) })
	case r.name != jujuFeature:
		return r.name == k8sFeature
	case r.operator == "":
		return true
	}
	bound, _, _ := parseRelease(r.version)
	return juju.before(bound) == (r.operator == "<")
}

// bounds returns the releases at which the requirement may begin to be met.
func (r requirement) bounds() (bounds []release) {
	if bound, _, ok := parseRelease(r.version); ok {
		bounds = append(bounds, bound)
	}
	for _, member := range r.members {
		bounds = append(bounds, member.bounds()...)
	}
	return bounds
}

// CheckVersion says why a version of Juju would refuse the charm, or returns nil.
// A series, such as 3.6, refuses it only if each of its releases would.
func (c *Charm) CheckVersion(version string) error {
	given, exact, ok := parseRelease(version)
	switch {
	case !ok:
		return fmt.Errorf("%q is not a version of Juju", version)
	case !c.Sidecar && !given.before(firstWithoutPodspec):
		return fmt.Errorf("%s is a podspec charm, and Juju 4.0 and later do not run podspec charms: "+
			"it needs Juju 3.6 or earlier, not %s", c.Name, version)
	case c.Sidecar && given.before(firstWithSidecars):
		return fmt.Errorf("%s is a sidecar charm: it needs Juju 2.9 or later, not %s", c.Name, version)
	}

	all := requirement{name: allOf, group: true, members: slices.Clone(c.assumes)}
	if c.minVersion != "" {
		all.members = append(all.members, requirement{name: jujuFeature, operator: ">=", version: c.minVersion})
	}
	candidates := []release{given}
	for _, bound := range all.bounds() {
		if !exact && bound[0] == given[0] && bound[1] == given[1] {
			candidates = append(candidates, bound)
		}
	}
	if slices.ContainsFunc(candidates, all.metBy) {
		return nil
	}
	if least, _, _ := parseRelease(c.minVersion); given.before(least) {
		return fmt.Errorf("%s has the min-juju-version %s, which Juju %s does not meet", c.Name, c.minVersion, version)
	}
	return fmt.Errorf("%s assumes %s, which Juju %s on Kubernetes does not meet", c.Name, c.unmet(candidates), version)
}

// unmet lists what the charm assumes that one of these releases lacks.
func (c *Charm) unmet(releases []release) string {
	var texts []string
	for _, r := range c.assumes {
		if slices.ContainsFunc(releases, func(juju release) bool { return !r.metBy(juju) }) {
			texts = append(texts, r.String())
		}
	}
	return strings.Join(texts, " and ")
}
