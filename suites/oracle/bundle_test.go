package oracle

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	juju "github.com/juju/charm/v12"
	juju29 "github.com/juju/charm/v8"
	"gopkg.in/yaml.v2"

	"github.com/squall/squall/model/charm"
)

// compareBundles takes a bundle and its overlays. charms holds those beside them, and is nil if none is at hand.
func (c *tally) compareBundles(input string, paths []string, charms map[string]juju.Charm) {
	c.t.Helper()
	merged, err := mergeWithJuju(paths)
	theirs := reading{err: err}
	if err == nil {
		theirs = jujuBundle(merged, charms)
	}
	c.compare(input, theirs, squallBundle(paths, merged))
}

var servicesKey = regexp.MustCompile(`(?m)^services:`)

// mergeWithJuju reads a bundle that says services as Juju 2.9 does, and any other as Juju 3 does.
func mergeWithJuju(paths []string) (*juju.BundleData, error) {
	var sources []juju.BundleDataSource
	var oldSources []juju29.BundleDataSource
	isOld := false
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		isOld = isOld || servicesKey.Match(data)
		renamed := servicesKey.ReplaceAll(data, []byte("applications:"))
		source, err := juju.StreamBundleDataSource(bytes.NewReader(renamed), filepath.Dir(path))
		oldSource, oldErr := juju29.StreamBundleDataSource(bytes.NewReader(data), filepath.Dir(path))
		err = errors.Join(err, oldErr)
		if err == nil {
			err = mistyped(source)
		}
		if err != nil {
			return nil, err
		}
		sources, oldSources = append(sources, source), append(oldSources, oldSource)
	}
	if !isOld {
		return juju.ReadAndMergeBundleData(sources...)
	}
	old, err := juju29.ReadAndMergeBundleData(oldSources...)
	if err != nil {
		return nil, err
	}
	text, err := yaml.Marshal(old)
	if err != nil {
		return nil, err
	}
	return juju.ReadBundleData(bytes.NewReader(text))
}

// mistyped counts as a refusal what the library reports and then drops: an application with a value of the wrong type.
// It also reports unknown keys, which cost nothing.
func mistyped(source juju.BundleDataSource) error {
	for _, part := range source.Parts() {
		for line := range strings.Lines(fmt.Sprint(part.UnmarshallError)) {
			if strings.Contains(line, "cannot unmarshal") {
				return errors.New(line)
			}
		}
	}
	return nil
}

func jujuBundle(b *juju.BundleData, charms map[string]juju.Charm) reading {
	var errs []error
	f := facts{}
	for name, app := range b.Applications {
		// `juju deploy` takes the option trust for the flag, and hands the controller the other options as YAML.
		f.set(app.RequiresTrust || app.Options["trust"] == true, name, "trust")
		delete(app.Options, "trust")
		options, err := settingsOf(app, charms[app.Charm])
		errs, app.Options = append(errs, err), nil
		for key, value := range options {
			if value != nil {
				f.set(charm.Option{}.Mask(key, fmt.Sprint(value)), name, "option", key)
			}
		}
		if charmName, known := nameOf(app); known {
			f.set(charmName, name, "charm")
		}
		f.set(app.Channel, name, "channel")
		f.set(app.NumUnits, name, "scale")
		f.set(app.Constraints, name, "constraints")
		f.set(app.Expose, name, "expose")
		// A directive's reader is not in the library, so only the merging is compared.
		for key, text := range app.Storage {
			if directive, err := charm.ParseDirective(text); err != nil || text != "" {
				f.set(directive, name, "storage", key)
			}
		}
	}
	f.set(localRelations(b), "relations")
	if problems, found := errors.AsType[*juju.VerificationError](b.VerifyWithCharms(nil, nil, nil, charms)); found {
		errs = append(errs, problems.Errors...)
	}
	// A public bundle may fail only for want of its charms, and its values still count.
	err := errors.Join(errs...)
	if err != nil && charms != nil {
		f = nil
	}
	return reading{facts: f, err: err}
}

// nameOf returns the name of an application's charm, unless that is a packed file or a placeholder.
func nameOf(app *juju.ApplicationSpec) (string, bool) {
	if app == nil {
		return "", false
	}
	if filepath.IsAbs(app.Charm) {
		return filepath.Base(app.Charm), filepath.Ext(app.Charm) == ""
	}
	url, err := juju29.ParseURL(app.Charm)
	if err != nil {
		return "", false
	}
	return url.Name, true
}

func settingsOf(app *juju.ApplicationSpec, c juju.Charm) (juju.Settings, error) {
	if c == nil {
		return app.Options, nil
	}
	own, declared := juju.Settings{}, juju.Settings{}
	for key, value := range app.Options {
		if strings.HasPrefix(key, "kubernetes-") {
			own[key] = value
		} else {
			declared[key] = value
		}
	}
	text, err := yaml.Marshal(map[string]juju.Settings{"app": declared})
	if err != nil {
		return nil, err
	}
	settings, err := c.Config().ParseSettingsYAML(text, "app")
	maps.Copy(own, settings)
	return own, err
}

// localRelations leaves out those to other models.
func localRelations(b *juju.BundleData) [][]string {
	return slices.DeleteFunc(slices.Clone(b.Relations), func(ends []string) bool {
		return slices.ContainsFunc(ends, func(end string) bool {
			_, remote := b.Saas[strings.Split(end, ":")[0]]
			return remote
		})
	})
}

// squallBundle looks at Juju's reading, which may be nil, only to see which names and endpoints it lacks.
func squallBundle(paths []string, theirs *juju.BundleData) reading {
	library, err := charm.NewLibrary()
	if err != nil {
		return reading{err: err}
	}
	b, err := library.ReadBundle(paths[0], paths[1:]...)
	if err != nil || theirs == nil {
		return reading{err: err}
	}
	f := facts{}
	for _, app := range b.Applications {
		f.set(app.Trust, app.Name, "trust")
		for key, text := range app.Config {
			f.set(typed(app.Charm.Options[key].Type, text), app.Name, "option", key)
		}
		if _, known := nameOf(theirs.Applications[app.Name]); known {
			f.set(app.Charm.Name, app.Name, "charm")
		}
		f.set(app.Channel, app.Name, "channel")
		f.set(app.Scale, app.Name, "scale")
		f.set(app.Constraints, app.Name, "constraints")
		f.set(app.Expose, app.Name, "expose")
		for key, directive := range app.Storage {
			f.set(directive, app.Name, "storage", key)
		}
	}
	for i, ends := range localRelations(theirs) {
		for j, end := range ends {
			if i < len(b.Relations) && j < 2 && strings.HasPrefix(b.Relations[i][j], end+":") {
				b.Relations[i][j] = end
			}
		}
	}
	f.set(b.Relations, "relations")
	return reading{facts: f}
}
