// Package charm reads what users deploy: charm folders, lone podspecs and bundles.
//
// A charm's code runs only after [Library.UseCode]. Otherwise what it would do comes from two more files in its
// folder, podspec.yaml and squall.yaml, and each assumption about what is missing is kept as a warning.
package charm

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/squall/squall/model/internal/podspec"
	"github.com/squall/squall/model/internal/program"
	"github.com/squall/squall/model/internal/script"
	"github.com/squall/squall/sim/document"
)

// Charm is a charm, as far as the model needs it. It is not changed once it is deployed.
type Charm struct {
	Name string
	// Sidecar is false for a podspec charm.
	Sidecar bool
	// Workload and Service are a podspec charm's deployment.type and deployment.service.
	Workload Workload
	Service  string
	// User is a sidecar charm's charm-user: root, sudoer or non-root, or "" if it gives none.
	User       string
	Containers map[string]Container
	Stores     map[string]Store
	// Images maps each oci-image resource to its upstream source, which may be empty.
	Images    map[string]string
	Endpoints map[string]Endpoint
	Options   map[string]Option
	// Actions is read only for a charm whose code runs.
	Actions map[string]Action
	Hints   Hints
	// Warnings say what was assumed or left out.
	Warnings []string
	// NotModelled holds those of the warnings that name what has no effect. A podspec's are in its spec.
	NotModelled []string
	// Assumed says the same in a few words each, as far as it bears on a verdict.
	Assumed []string

	template *podspec.Template
	program  *program.Program
	script   script.Script
	// fileResources holds the resources that are not images.
	fileResources []string
	limits        map[string]int
	assumes       []requirement
	minVersion    string
}

// Workload is the kind of workload that a podspec charm asks for.
type Workload string

// The workloads. With none given, an application with storage is stateful and any other stateless.
const (
	Stateless Workload = "stateless"
	Stateful  Workload = "stateful"
	Daemon    Workload = "daemon"
)

// Container is a workload container of a sidecar charm.
type Container struct {
	Resource string  `yaml:"resource,omitempty"`
	Mounts   []Mount `yaml:"mounts,omitempty"`
	UID      *int64  `yaml:"uid,omitempty"`
	GID      *int64  `yaml:"gid,omitempty"`
}

// Mount is a store in a container.
type Mount struct {
	Storage  string `yaml:"storage"`
	Location string `yaml:"location,omitempty"`
}

// Store is storage that a charm declares.
type Store struct {
	Location string
	SizeMiB  int64
	// Optional stores are made only when the deployment asks for them.
	Optional bool
	ReadOnly bool
}

// Endpoint is one end of a relation.
type Endpoint struct {
	Role      Role
	Interface string
}

// Role is an endpoint's side of its interface.
type Role string

// The roles, named as in metadata.yaml.
const (
	Provides Role = "provides"
	Requires Role = "requires"
	Peers    Role = "peers"
)

// fits reports whether two endpoints can be related.
func (e Endpoint) fits(other Endpoint) bool {
	return e.Interface == other.Interface && e.Role != other.Role && e.Role != Peers && other.Role != Peers
}

// Matches returns the pairs of endpoints by which two charms can be related. An empty name allows any.
func Matches(a *Charm, aName string, b *Charm, bName string) [][2]string {
	var pairs [][2]string
	for _, x := range slices.Sorted(maps.Keys(a.Endpoints)) {
		for _, y := range slices.Sorted(maps.Keys(b.Endpoints)) {
			if (aName == "" || aName == x) && (bName == "" || bName == y) && a.Endpoints[x].fits(b.Endpoints[y]) {
				pairs = append(pairs, [2]string{x, y})
			}
		}
	}
	return pairs
}

// SpecValues returns what an application's podspec takes from its name, scale and config.
func (c *Charm) SpecValues(application string, scale int, config map[string]string) map[string]string {
	values := map[string]string{"name": application, "units": strconv.Itoa(scale)}
	maps.Copy(values, c.Hints.Values)
	for name, option := range c.Options {
		if option.Default != nil {
			values[name] = *option.Default
		}
	}
	maps.Copy(values, config)
	return c.template.Used(values)
}

// Spec returns the podspec that the charm sets for these values.
func (c *Charm) Spec(values map[string]string) (*podspec.Spec, error) {
	spec, _, err := c.render(values)
	return spec, err
}

// SpecRoot returns the top level of a podspec charm's spec, in which to look for a key's place.
func (c *Charm) SpecRoot() document.Node { return c.template.Root() }

func (c *Charm) render(values map[string]string) (spec *podspec.Spec, assumed []string, err error) {
	spec, assumed, err = c.template.Render(values)
	if err == nil && c.Service != "omit" && !spec.OmitService && !spec.HasPorts() {
		err = c.template.Problem("no container has a port, so there can be no Service: add one, or omit the Service in the charm's metadata")
	}
	if err == nil {
		err = spec.CheckFor(cmp.Or(values["name"], c.Name), c.WorkloadKind())
	}
	return spec, assumed, err
}

// ImageFailure says why the charm's images cannot be fetched, or returns "".
func (c *Charm) ImageFailure() string {
	if c.MissingImage() == "" {
		return ""
	}
	return "cannot fetch the image: resource " + strconv.Quote(c.MissingImage()) + " not found"
}

// HasFile reports whether the charm declares a resource of this name that is a file.
func (c *Charm) HasFile(resource string) bool { return slices.Contains(c.fileResources, resource) }

// MissingImage returns the first of the charm's images that the store cannot supply, or "".
func (c *Charm) MissingImage() string {
	if len(c.Hints.MissingResources) == 0 {
		return ""
	}
	return c.Hints.MissingResources[0]
}

func (c *Charm) clone() *Charm {
	clone := *c
	clone.Stores, clone.Endpoints, clone.Options = maps.Clone(c.Stores), maps.Clone(c.Endpoints), maps.Clone(c.Options)
	return &clone
}
