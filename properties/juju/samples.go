package juju

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/properties/internal/generate"
)

// A sample is a generated charm. Its name lists its features, as in "sample-v2-store-files", so steps
// that deploy one can be pasted anywhere and still mean the same.
type sample struct {
	mode     string
	features []string
}

const samplePrefix = "sample-"

var sampleModes = []string{"sidecar", "v1", "v2", "v3"}

// feature is one way in which samples differ.
type feature struct {
	name string
	// modes are those that can have it, with nil for all. It cannot go with the features in not.
	modes, not []string
	percent    int
}

var (
	podspecModes   = sampleModes[1:]
	sampleFeatures = []feature{
		{name: "daemon", modes: podspecModes, percent: 12},
		{name: "stateless", modes: podspecModes, not: []string{"daemon"}, percent: 20},
		{name: "stateful", modes: podspecModes, not: []string{"daemon", "stateless"}, percent: 20},
		{name: "store", percent: 65},
		{name: "logs", percent: 12}, // A second store.
		{name: "pair", percent: 20}, // A second container.
		{name: "files", modes: podspecModes, percent: 60},
		{name: "rbac", modes: []string{"v2", "v3"}, percent: 45},
		{name: "extras", modes: []string{"v2", "v3"}, percent: 20}, // A ConfigMap and a Secret of its own.
		{name: "login", modes: podspecModes, percent: 15},          // A registry password.
		{name: "serial", modes: podspecModes, percent: 20},
		{name: "recreate", modes: podspecModes, not: []string{"daemon", "stateful", "store", "logs"}, percent: 30},
		{name: "counted", modes: podspecModes, percent: 15}, // Its spec depends on the scale.
		{name: "unserved", modes: podspecModes, percent: 10},
		{name: "lb", not: []string{"unserved"}, percent: 25},         // It patches its Service once.
		{name: "relb", not: []string{"unserved", "lb"}, percent: 12}, // It patches it again and again.
		{name: "standby", percent: 20},                               // Its followers wait.
		{name: "noimage", percent: 6},
		{name: "shifting", modes: podspecModes, percent: 30}, // Its config decides which objects its spec has.
		{name: "custom", modes: []string{"v3"}, percent: 35}, // One object of each other sort that a spec can declare.
		{name: "tuned", percent: 20},                         // The settings that few charms use.
		{name: "rolling", modes: podspecModes, not: []string{"recreate"}, percent: 15},
		{name: "exposed", modes: podspecModes, not: []string{"unserved", "lb", "relb"}, percent: 10},
		{name: "external", modes: podspecModes, not: []string{"unserved", "lb", "relb", "exposed"}, percent: 6},
		{name: "renamed", modes: sampleModes[:1], percent: 15}, // Its first container has another name.
	}
)

func (s sample) name() string {
	return samplePrefix + strings.Join(append([]string{s.mode}, s.features...), "-")
}

func (s sample) has(feature string) bool { return slices.Contains(s.features, feature) }

func (s sample) allows(f feature) bool {
	return (f.modes == nil || slices.Contains(f.modes, s.mode)) && !slices.ContainsFunc(f.not, s.has)
}

// takes reports whether a version of Juju, which may be empty, deploys a charm.
func takes(version string, c *charm.Charm) bool {
	return version == "" || c.CheckVersion(version) == nil
}

// drawSample returns one that a version of Juju takes.
func drawSample(d generate.Draw, version string) sample {
	modes := []string{"sidecar", "sidecar", "sidecar", "v1", "v2", "v3"}
	if version != "" {
		modes = slices.DeleteFunc(modes, func(mode string) bool { return !takes(version, sample{mode: mode}.charm()) })
	}
	s := sample{mode: generate.OneOf(d, modes...)}
	for _, f := range sampleFeatures {
		if s.allows(f) && d.Percent(f.percent) {
			s.features = append(s.features, f.name)
		}
	}
	return s
}

// parseSample reads a sample's name. The features may come in any order.
func parseSample(name string) (sample, bool) {
	rest, ok := strings.CutPrefix(name, samplePrefix)
	words := strings.Split(rest, "-")
	s := sample{mode: words[0]}
	for _, f := range sampleFeatures {
		if slices.Contains(words[1:], f.name) && s.allows(f) {
			s.features = append(s.features, f.name)
		}
	}
	return s, ok && slices.Contains(sampleModes, s.mode) && len(s.features) == len(words)-1
}

// sampleCharms gives a sample one charm for as long as any step holds it. Keeping them all would fill a night's memory.
var sampleCharms = struct {
	sync.Mutex
	byName map[string]weak.Pointer[charm.Charm]
}{byName: map[string]weak.Pointer[charm.Charm]{}}

func (s sample) charm() *charm.Charm {
	name := s.name()
	sampleCharms.Lock()
	defer sampleCharms.Unlock()
	if known := sampleCharms.byName[name].Value(); known != nil {
		return known
	}
	c, err := charm.Parse(name, s.files())
	if err != nil {
		panic(fmt.Sprintf("a generated charm is not valid: %v", err))
	}
	sampleCharms.byName[name] = weak.Make(c)
	runtime.AddCleanup(c, forgetSample, name)
	return c
}

func forgetSample(name string) {
	sampleCharms.Lock()
	defer sampleCharms.Unlock()
	if sampleCharms.byName[name].Value() == nil {
		delete(sampleCharms.byName, name)
	}
}

// plainerSamples returns a sample with each of its features left out in turn, and nothing for any other charm.
func plainerSamples(c *charm.Charm) (plainer []*charm.Charm) {
	s, ok := parseSample(c.Name)
	if !ok || s.charm() != c {
		return nil
	}
	for i := range s.features {
		plainer = append(plainer, sample{mode: s.mode, features: slices.Delete(slices.Clone(s.features), i, i+1)}.charm())
	}
	return plainer
}

// kindredSamples returns those that a sample can be refreshed to: each has one feature more or less, and the
// same stores.
func kindredSamples(c *charm.Charm) (others []*charm.Charm) {
	s, ok := parseSample(c.Name)
	if !ok || s.charm() != c {
		return nil
	}
	for _, feature := range []string{"pair", "pair", "renamed", "renamed", "lb", "standby", "noimage", "files", "rbac"} {
		name := strings.Replace(c.Name+"-", "-"+feature+"-", "-", 1)
		if !s.has(feature) {
			name += feature
		}
		if other, valid := parseSample(strings.TrimSuffix(name, "-")); valid {
			others = append(others, other.charm())
		}
	}
	return others
}
