package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/internal/cli"
)

// suppliedResource takes the place of an image or a path, of which the model needs only to know that it was given.
const suppliedResource = "supplied"

func (p *parser) parseResources() error {
	for _, given := range p.resources {
		name, value, _ := strings.Cut(given, "=")
		if name == "" || value == "" {
			return errors.New("a resource is given as NAME=IMAGE")
		}
		if _, isContent := cli.ContentOf(value); !isContent {
			value = suppliedResource
		}
		if p.Resources == nil {
			p.Resources = map[string]string{}
		}
		p.Resources[name] = value
	}
	return nil
}

// withFiles returns an application's file resources once some more are supplied.
func withFiles(files map[string][]byte, supplied map[string]string) map[string][]byte {
	all := map[string][]byte{}
	maps.Copy(all, files)
	for name, resource := range supplied {
		delete(all, name)
		if content, isContent := cli.ContentOf(resource); isContent {
			all[name] = content
		}
	}
	return all
}

// checkResources binds only a charm whose code runs: the resources of any other may be assumed.
func checkResources(c *charm.Charm, supplied map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(supplied)) {
		if _, isImage := c.Images[name]; c.RunsCode() && !isImage && !c.HasFile(name) {
			return fmt.Errorf("unrecognized resource %q", name)
		}
	}
	return nil
}
