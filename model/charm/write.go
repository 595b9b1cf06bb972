package charm

import (
	"maps"

	"github.com/squall/squall/model/internal/script"
	"github.com/squall/squall/sim/document"
)

type metadataYAML struct {
	Name       string                  `yaml:"name"`
	Series     []string                `yaml:"series,omitempty,flow"`
	Deployment deploymentYAML          `yaml:"deployment,omitempty"`
	MinVersion string                  `yaml:"min-juju-version,omitempty"`
	Assumes    []requirement           `yaml:"assumes,omitempty"`
	User       string                  `yaml:"charm-user,omitempty"`
	Containers map[string]Container    `yaml:"containers,omitempty"`
	Resources  map[string]resourceYAML `yaml:"resources,omitempty"`
	Storage    map[string]storeYAML    `yaml:"storage,omitempty"`
	Provides   map[string]string       `yaml:"provides,omitempty"`
	Requires   map[string]string       `yaml:"requires,omitempty"`
	Peers      map[string]string       `yaml:"peers,omitempty"`
}

type deploymentYAML struct {
	Type    Workload `yaml:"type,omitempty"`
	Service string   `yaml:"service,omitempty"`
}

type resourceYAML struct {
	Type   string `yaml:"type"`
	Source string `yaml:"upstream-source,omitempty"`
}

type storeYAML struct {
	Type     string            `yaml:"type"`
	Location string            `yaml:"location,omitempty"`
	Size     string            `yaml:"minimum-size,omitempty"`
	ReadOnly bool              `yaml:"read-only,omitempty"`
	Multiple map[string]string `yaml:"multiple,omitempty"`
}

type optionYAML struct {
	Type    string             `yaml:"type"`
	Default *document.Verbatim `yaml:"default,omitempty"`
}

type hintsYAML struct {
	PatchService     *ServicePatch                `yaml:"patch-service,omitempty"`
	MissingResources []string                     `yaml:"missing-resources,omitempty"`
	Values           map[string]document.Verbatim `yaml:"values,omitempty"`
	FollowersWait    document.Verbatim            `yaml:"followers-wait,omitempty"`
	script.Script    `yaml:",inline"`
}

func (c *Charm) writtenHints() []byte {
	h, values := c.Hints, map[string]document.Verbatim{}
	for name, value := range h.Values {
		values[name] = document.Verbatim(value)
	}
	return document.Marshal(hintsYAML{
		PatchService: h.PatchService, MissingResources: h.MissingResources, Values: values,
		FollowersWait: document.Verbatim(h.FollowersWait), Script: c.script,
	})
}

// Files returns a folder that [Parse] reads as this charm, with every assumption written down. That of a charm
// whose code runs holds the code too, and is for [Library.Read].
func (c *Charm) Files() Files {
	if c.RunsCode() {
		files := maps.Clone(c.program.Saved())
		files[hintsFile] = c.writtenHints()
		return files
	}
	m := metadataYAML{
		Name:       c.Name,
		Deployment: deploymentYAML{Type: c.Workload, Service: c.Service},
		MinVersion: c.minVersion,
		Assumes:    c.assumes,
		User:       c.User,
		Containers: c.Containers,
		Resources:  map[string]resourceYAML{},
		Storage:    map[string]storeYAML{},
		Provides:   c.interfaces(Provides),
		Requires:   c.interfaces(Requires),
		Peers:      c.interfaces(Peers),
	}
	for name, source := range c.Images {
		m.Resources[name] = resourceYAML{Type: "oci-image", Source: source}
	}
	for name, store := range c.Stores {
		s := storeYAML{Type: "filesystem", Location: store.Location, ReadOnly: store.ReadOnly}
		if store.SizeMiB > 0 {
			s.Size = formatSize(store.SizeMiB)
		}
		if store.Optional {
			s.Multiple = map[string]string{"range": "0-1"}
		}
		m.Storage[name] = s
	}
	files := Files{}
	if !c.Sidecar {
		m.Series = []string{"kubernetes"}
	}
	if c.template != nil {
		files[podspecFile] = c.template.Text()
	}
	files[metadataFile] = document.Marshal(m)
	if len(c.Options) > 0 {
		options := map[string]optionYAML{}
		for name, option := range c.Options {
			options[name] = optionYAML{Type: option.Type, Default: (*document.Verbatim)(option.Default)}
		}
		files[configFile] = document.Marshal(map[string]map[string]optionYAML{"options": options})
	}
	files[hintsFile] = c.writtenHints() // Even an empty one keeps the bundled hints away.
	return files
}

func (c *Charm) interfaces(role Role) map[string]string {
	interfaces := map[string]string{}
	for name, endpoint := range c.Endpoints {
		if endpoint.Role == role {
			interfaces[name] = endpoint.Interface
		}
	}
	return interfaces
}
