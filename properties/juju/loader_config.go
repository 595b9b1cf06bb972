package juju

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/sim/document"
)

// withConfigFiles puts the options of a command's files among its own, which win. A file has them under the
// application's name.
func (l *loader) withConfigFiles(c model.Command, written scenario.Step) (model.Command, error) {
	config, name := map[string]string{}, c.Target
	if c.Charm != nil {
		name = cmp.Or(name, c.Charm.Name)
	}
	for _, given := range c.ConfigFiles {
		path := charm.Resolve(given, filepath.Dir(written.File))
		_, err := os.Stat(path)
		if errors.Is(err, os.ErrNotExist) && written.Form == scenario.Pasted {
			l.ignored.AddEach(written.String(), "the options in "+given+" are left out: the file is not at hand")
			continue
		}
		file, err := document.Read(path)
		if err != nil {
			return c, err
		}
		root := file.Root()
		if !root.Has(name) {
			root.Errorf("the file has no options for %s: put them under that name", name)
		}
		for _, option := range root.Get(name).Entries() {
			config[option.Key] = option.Text()
		}
		if err := file.Err(); err != nil {
			return c, err
		}
	}
	maps.Copy(config, c.Config)
	c.Config, c.ConfigFiles = config, nil
	return c, nil
}
