package charm

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/squall/squall/model/internal/podspec"
	"github.com/squall/squall/sim/document"
)

var (
	containersKey    = regexp.MustCompile(`(?m)^containers:`)
	notInName        = regexp.MustCompile(`[^a-z0-9]+`)
	placeholderReady = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)
)

const (
	longestSlug = 40
	// defaultStore is the store of a charm that is not at hand, where nothing names one.
	defaultStore = "data"
)

// slugOf turns any text into a name that Juju and Kubernetes accept.
func slugOf(text string) string {
	slug := ""
	for _, word := range notInName.Split(strings.ToLower(text), -1) {
		// A part of a Juju name cannot be all digits.
		if slug == "" || strings.Trim(word, "0123456789") == "" {
			slug += word
		} else {
			slug += "-" + word
		}
	}
	if slug == "" || slug[0] <= '9' {
		slug = "app" + slug
	}
	// The names of its objects are longer still, and Kubernetes allows 63 characters.
	if len(slug) > longestSlug {
		return slugOf(slug[:longestSlug-1])
	}
	return slug
}

// ImagePath returns where one of the charm's images comes from.
func (c *Charm) ImagePath(resource string) string {
	if source := c.Images[resource]; source != "" {
		return source
	}
	return "registry.example/" + c.Name + "/" + slugOf(resource) + ":1"
}

// assumedPodspec is the spec of a podspec charm that has none on file.
func (c *Charm) assumedPodspec() []byte {
	type fileSet struct {
		Name      string            `yaml:"name"`
		MountPath string            `yaml:"mountPath"`
		Files     map[string]string `yaml:"files"`
	}
	type container struct {
		Name   string            `yaml:"name"`
		Image  string            `yaml:"image"`
		Ports  []map[string]int  `yaml:"ports,omitempty"`
		Config map[string]string `yaml:"config,omitempty"`
		Files  []fileSet         `yaml:"files,omitempty"`
	}
	images := sortedKeys(c.Images)
	if len(images) == 0 {
		images = []string{"workload"}
	}
	containers := make([]container, len(images))
	for i, image := range images {
		containers[i] = container{Name: slugOf(image), Image: c.ImagePath(image)}
	}
	first := &containers[0]
	first.Ports, first.Config = []map[string]int{{"containerPort": 8080}}, map[string]string{}
	for _, name := range sortedKeys(c.Options) {
		if placeholderReady.MatchString(name) {
			first.Config[strings.ToUpper(notInName.ReplaceAllString(strings.ToLower(name), "_"))] = "%(" + name + ")s"
		}
	}
	first.Files = []fileSet{{Name: "files", MountPath: "/etc/workload", Files: map[string]string{
		"logging.conf": "level = info", "server.conf": "listen = 8080", "start.sh": "exec server",
	}}}
	return document.Marshal(struct {
		Version    int         `yaml:"version"`
		Containers []container `yaml:"containers"`
	}{2, containers})
}

// assumedSidecar is the charm of a bundle's application when it is not at hand.
func assumedSidecar(name string, stores []string) *Charm {
	c := newCharm(name)
	c.Sidecar, c.Images["oci-image"] = true, ""
	if c.Assumed = []string{"not at hand: a sidecar charm with the bundle's storage"}; len(stores) == 0 {
		stores, c.Assumed = []string{defaultStore}, []string{"not at hand: a sidecar charm with one store"}
	}
	container := Container{Resource: "oci-image"}
	for _, store := range stores {
		c.Stores[store] = Store{}
		container.Mounts = append(container.Mounts, Mount{Storage: store})
	}
	c.Containers["workload"] = container
	return c
}

// IsPodspec reports whether a file's content looks like a podspec, placeholders and all.
func IsPodspec(path string, data []byte) bool {
	template, err := podspec.ParseTemplate(path, data)
	if err != nil {
		text, _ := document.DecodeText(path, data)
		return containersKey.Match(text) // Its own error says more than that of plain YAML would.
	}
	return template.Root().Field("containers").IsList()
}

// FromPodspec returns a charm with no storage that sets a lone podspec. It is named after the file.
func (l *Library) FromPodspec(path string, data []byte) (*Charm, error) {
	c := newCharm(slugOf(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))))
	c.Warnings, c.Assumed = []string{path + ": assumed a podspec charm with no storage"}, []string{"a podspec charm with no storage"}
	if err := l.advice.advise(c, false, true); err != nil {
		return nil, err
	}
	if err := l.advice.setTemplate(c, path, data); err != nil {
		return nil, err
	}
	spec, _, _ := c.template.Render(nil)
	if !spec.HasPorts() {
		c.Service = "omit"
	}
	// Only a StatefulSet or a DaemonSet has this strategy.
	if strategy := spec.Service.UpdateStrategy; strategy != nil && strategy.Type == "OnDelete" {
		c.Workload = Stateful
	}
	return c, c.checkTemplate(path)
}
