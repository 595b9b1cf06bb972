package charm

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/squall/squall/model/internal/extension"
	"github.com/squall/squall/model/internal/podspec"
	"github.com/squall/squall/sim/document"
)

// The files of a charm's folder.
const (
	metadataFile   = "metadata.yaml"
	charmcraftFile = "charmcraft.yaml"
	configFile     = "config.yaml"
	actionsFile    = "actions.yaml"
	podspecFile    = "podspec.yaml"
	hintsFile      = "squall.yaml"
)

// Files holds the content of a charm's folder by file name.
type Files map[string][]byte

// IsFolder reports whether a folder holds a charm.
func IsFolder(dir string) bool {
	_, ok := descriptionIn(dir)
	return ok
}

// descriptionIn returns the file that says what the charm in a folder is.
func descriptionIn(dir string) (string, bool) {
	for _, name := range []string{metadataFile, charmcraftFile} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name), true
		}
	}
	return "", false
}

// ReadFolder reads the charm in a folder, or in a packed .charm file.
func ReadFolder(path string) (*Charm, error) { return newAdvice().read(path) }

func (a *advice) read(path string) (*Charm, error) {
	files, err := filesAt(path)
	if err != nil {
		return nil, err
	}
	c, err := a.parse(path, files)
	if err != nil {
		return nil, err
	}
	return c, a.attachCode(c, path)
}

func filesAt(path string) (Files, error) {
	if IsPacked(path) {
		return unpack(path)
	}
	return readFiles(func(name string) ([]byte, error) { return document.ReadBytes(filepath.Join(path, name)) })
}

func readFiles(read func(name string) ([]byte, error)) (Files, error) {
	files := Files{}
	for _, name := range []string{metadataFile, charmcraftFile, configFile, actionsFile, podspecFile, hintsFile} {
		data, err := read(name)
		if err == nil {
			files[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return files, nil
}

// Parse reads a charm from its files. dir is used in messages.
func Parse(dir string, files Files) (*Charm, error) { return newAdvice().parse(dir, files) }

func (a *advice) parse(dir string, files Files) (*Charm, error) {
	var errs []error
	with := func(name string, read func(root document.Node)) bool {
		data, present := files[name]
		if !present {
			return false
		}
		file, err := document.Parse(filepath.Join(dir, name), data)
		if err == nil {
			read(file.Root())
			err = file.Err()
		}
		errs = append(errs, err)
		return true
	}

	var project extension.Project
	withProject := func(read func(root document.Node)) bool {
		return with(charmcraftFile, func(root document.Node) {
			project = extension.Expand(root)
			read(project.Root)
		})
	}

	var c *Charm
	describe := func(root document.Node) { c = readMetadata(root) }
	if !with(metadataFile, describe) && !withProject(describe) {
		return nil, &document.Error{File: dir, Cause: "not a charm: it holds neither " + metadataFile + " nor " + charmcraftFile}
	}
	if c == nil {
		return nil, errors.Join(errs...)
	}
	if !with(configFile, c.readConfig) {
		withProject(func(root document.Node) { c.readOptions(root.Get("config").Get("options")) })
	}
	if a.runsCode && !with(actionsFile, c.readActions) {
		withProject(func(root document.Node) { c.readActions(root.Get("actions")) })
	}
	for _, warning := range project.Unknown {
		c.notModelled(warning)
	}
	c.Warnings = append(c.Warnings, project.Conflicts...)
	hasHints := with(hintsFile, func(root document.Node) { c.readHints(root, false) })
	if err := errors.Join(append(errs, a.advise(c, hasHints, false))...); err != nil {
		return nil, err
	}

	text, given := files[podspecFile]
	switch {
	case c.Sidecar && given:
		c.Warnings = append(c.Warnings, filepath.Join(dir, podspecFile)+" is not used: the metadata has no series, so this is a sidecar charm")
		fallthrough
	case c.Sidecar:
		return c, nil
	case !given:
		text, c.Assumed = c.assumedPodspec(), append(c.Assumed, "a podspec with a port and a set of files")
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s has no %s: assumed one container per image, a port, the options as environment, and a set of files", dir, podspecFile))
	}
	if err := a.setTemplate(c, filepath.Join(dir, podspecFile), text); err != nil {
		return nil, err
	}
	return c, c.checkTemplate(filepath.Join(dir, podspecFile))
}

func (a *advice) setTemplate(c *Charm, path string, text []byte) (err error) {
	if c.template, err = podspec.ParseTemplate(path, text, a.valueNames(c)...); err != nil {
		return err
	}
	return a.fill(c)
}

func (c *Charm) checkTemplate(path string) error {
	spec, assumed, err := c.render(c.SpecValues(c.Name, 1, nil))
	if err != nil {
		// It is no fault of the file if only a default is at fault: config may mend that.
		if _, _, withoutDefaults := c.render(nil); withoutDefaults != nil {
			return err
		}
		c.Warnings = append(c.Warnings, fmt.Sprintf("%v (with the options' defaults)", err))
	}
	c.Warnings = append(c.Warnings, spec.Ignored...)
	// An option with no default is simply not set yet.
	var unknown []string
	for _, name := range assumed {
		if _, isOption := c.Options[name]; !isOption {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) > 0 {
		c.Assumed = append(c.Assumed, "values for its placeholders")
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s: assumed values for %s", path, strings.Join(unknown, ", ")))
	}
	return nil
}
