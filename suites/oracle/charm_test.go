package oracle

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	juju "github.com/juju/charm/v12"
	"github.com/juju/charm/v12/assumes"
	"github.com/juju/charm/v12/resource"
	juju29 "github.com/juju/charm/v8"
	"github.com/juju/version/v2"
	"gopkg.in/yaml.v2"

	"github.com/squall/squall/model/charm"
)

// releases are tried against what each charm assumes. Sidecar and podspec charms both run on all of them.
var releases = []string{"2.9.0", "2.9.48", "2.9.49", "3.0.0", "3.4.2", "3.4.3", "3.5.0", "3.6.0", "3.6.23"}

// packed returns the files that Juju would be given. Those of a lone charmcraft.yaml are the ones that Squall makes for
// a charm's code, since the library does not read that file.
func packed(t *testing.T, dir string) charm.Files {
	t.Helper()
	files := charm.Files{}
	for _, name := range []string{"metadata.yaml", "config.yaml", "charmcraft.yaml"} {
		if data, err := os.ReadFile(filepath.Join(dir, name)); !os.IsNotExist(err) {
			require(t, err)
			files[name] = data
		}
	}
	if files["metadata.yaml"] != nil {
		return files
	}
	source := t.TempDir()
	write(t, source, "charmcraft.yaml", string(files["charmcraft.yaml"]))
	write(t, source, "src/charm.py", "")
	library, err := charm.NewLibrary()
	require(t, err)
	library.UseCode()
	c, err := library.Read(source)
	require(t, err)
	for name, file := range c.Program().Folder.Children {
		if files[name] == nil {
			files[name] = file.Data
		}
	}
	return files
}

// compareFolder has Squall read the folder as it is.
func (c *tally) compareFolder(dir string) {
	c.t.Helper()
	files := packed(c.t, dir)
	read, err := charm.ReadFolder(dir)
	c.compare(dir, jujuCharm(files), squallCharm(files, read, err))
}

func (c *tally) compareFiles(input string, files charm.Files) {
	c.t.Helper()
	read, err := charm.Parse("", files)
	c.compare(input, jujuCharm(files), squallCharm(files, read, err))
}

// jujuFolder is a charm as Juju's library has it.
type jujuFolder struct {
	juju.Charm
	meta   *juju.Meta
	config *juju.Config
}

func (f jujuFolder) Meta() *juju.Meta     { return f.meta }
func (f jujuFolder) Config() *juju.Config { return f.config }

func readWithJuju(files charm.Files) (f jujuFolder, err error) {
	if f.meta, err = readMeta(files["metadata.yaml"]); err != nil {
		return f, err
	}
	f.config = juju.NewConfig()
	if config := files["config.yaml"]; config != nil {
		f.config, err = juju.ReadConfig(bytes.NewReader(config))
	}
	return f, err
}

// readMeta checks a sidecar charm as Juju 3 does, and one with a series as Juju 2.9 does.
func readMeta(data []byte) (*juju.Meta, error) {
	meta, err := juju.ReadMeta(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	if err := juju.ValidateName(meta.Name); err != nil {
		return nil, err
	}
	if len(meta.Series) == 0 {
		return meta, meta.Check(juju.FormatV2, juju.SelectionManifest, juju.SelectionBases)
	}
	old, err := juju29.ReadMeta(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	if err := old.Check(juju29.FormatV1, juju29.SelectionSeries); err != nil {
		return nil, err
	}
	text, err := json.Marshal(old)
	if err != nil {
		return nil, err
	}
	meta = &juju.Meta{}
	return meta, json.Unmarshal(text, meta)
}

func jujuCharm(files charm.Files) reading {
	folder, err := readWithJuju(files)
	if err != nil {
		return reading{err: err}
	}
	m, f := folder.meta, facts{}
	f.set(m.Name, "name")
	f.set(len(m.Series) == 0, "sidecar")
	f.set(m.CharmUser, "user")
	var deployment juju.Deployment
	if m.Deployment != nil {
		deployment = *m.Deployment
	}
	f.set(deployment.DeploymentType, "workload")
	f.set(deployment.ServiceType, "service")
	for name, r := range m.Resources {
		f.set(r.Type == resource.TypeContainerImage, "resource", name, "is an image")
	}
	for name, c := range m.Containers {
		f.set([]any{c.Resource, c.Mounts, orNil(c.Uid), orNil(c.Gid)}, "container", name)
	}
	for name, s := range m.Storage {
		f.set([]any{s.Location, s.MinimumSize, s.CountMin == 0, s.ReadOnly}, "store", name)
	}
	for role, relations := range map[string]map[string]juju.Relation{
		"provides": m.Provides, "requires": m.Requires, "peers": m.Peers,
	} {
		for name, relation := range relations {
			f.set(role+" "+relation.Interface, "endpoint", name)
		}
	}
	for name, option := range folder.config.Options {
		f.set(option.Type, "option", name)
		if option.Default != nil {
			f.set(charm.Option{Type: option.Type}.Mask(name, fmt.Sprint(option.Default)), "default of", name)
		}
	}
	f.setAssumes(m.Assumes)
	for _, release := range releases {
		number := version.MustParse(release)
		f.set(number.Compare(m.MinJujuVersion) >= 0 && (m.Assumes == nil || meets(number, m.Assumes.Expression)),
			"runs on", release)
	}
	return reading{facts: f}
}

// meets is this test's own, since the library only parses what a charm assumes. It orders versions as Juju does.
func meets(release version.Number, expression assumes.Expression) bool {
	if group, isGroup := expression.(assumes.CompositeExpression); isGroup {
		met := 0
		for _, member := range group.SubExpressions {
			if meets(release, member) {
				met++
			}
		}
		return met == len(group.SubExpressions) || (met > 0 && group.ExprType == assumes.AnyOfExpression)
	}
	switch feature := expression.(assumes.FeatureExpression); {
	case feature.Name != "juju":
		return feature.Name == "k8s-api"
	case feature.Version == nil:
		return true
	default:
		return (release.Compare(*feature.Version) >= 0) == (feature.Constraint == assumes.VersionGTE)
	}
}

func (f facts) setAssumes(tree *assumes.ExpressionTree) {
	if text, _ := tree.MarshalJSON(); len(text) > len("[]") { // A tree that was read can be written.
		f.set(string(text), "assumes")
	}
}

func squallCharm(files charm.Files, c *charm.Charm, err error) reading {
	if err != nil {
		return reading{err: err}
	}
	f := facts{}
	f.set(c.Name, "name")
	f.set(c.Sidecar, "sidecar")
	f.set(c.User, "user")
	f.set(c.Workload, "workload")
	f.set(c.Service, "service")
	for name := range c.Images {
		f.set(true, "resource", name, "is an image")
	}
	for _, name := range slices.DeleteFunc(declaredResources(files), func(name string) bool { return !c.HasFile(name) }) {
		f.set(false, "resource", name, "is an image")
	}
	for name, container := range c.Containers {
		f.set([]any{container.Resource, container.Mounts, orNil(container.UID), orNil(container.GID)}, "container", name)
	}
	for name, s := range c.Stores {
		f.set([]any{s.Location, s.SizeMiB, s.Optional, s.ReadOnly}, "store", name)
	}
	for name, endpoint := range c.Endpoints {
		f.set(string(endpoint.Role)+" "+endpoint.Interface, "endpoint", name)
	}
	for name, option := range c.Options {
		f.set(option.Type, "option", name)
		if option.Default != nil {
			f.set(typed(option.Type, *option.Default), "default of", name)
		}
	}
	// A charm shows what it assumes only in the files that it saves.
	var saved struct{ Assumes *assumes.ExpressionTree }
	if err := yaml.Unmarshal(c.Files()["metadata.yaml"], &saved); err != nil {
		f.set(err, "assumes")
	}
	f.setAssumes(saved.Assumes)
	for _, release := range releases {
		f.set(c.CheckVersion(release) == nil, "runs on", release)
	}
	return reading{facts: f}
}

// declaredResources gives the names to ask a charm about, since it does not list its files.
func declaredResources(files charm.Files) (names []string) {
	var declared struct{ Resources yaml.MapSlice }
	_ = yaml.Unmarshal(files["metadata.yaml"], &declared) // Then Juju refuses it, and nothing is compared.
	for _, item := range declared.Resources {
		names = append(names, fmt.Sprint(item.Key))
	}
	return names
}

// typed returns the value that a charm's code is given for a text of Squall's.
func typed(optionType, text string) any {
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && optionType == "int" {
		return number
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && optionType == "float" {
		return number
	}
	return text
}

func orNil[T any](pointer *T) any {
	if pointer == nil {
		return nil
	}
	return *pointer
}
