package charm

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/sim/document"
)

var (
	namePattern  = regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]*[a-z][a-z0-9]*)*$`)
	partPattern  = regexp.MustCompile(`^[a-z0-9]([-_a-z0-9]*[a-z0-9])?$`)
	rangePattern = regexp.MustCompile(`^(\d+)(\+|-\d*)?$`)
)

// ValidName reports whether Juju accepts this as the name of an application.
func ValidName(name string) bool { return namePattern.MatchString(name) }

func sortedKeys[M ~map[string]V, V any](m M) []string { return slices.Sorted(maps.Keys(m)) }

func newCharm(name string) *Charm {
	return &Charm{
		Name:       name,
		Containers: map[string]Container{},
		Stores:     map[string]Store{},
		Images:     map[string]string{},
		Endpoints:  map[string]Endpoint{},
		Options:    map[string]Option{},
		limits:     map[string]int{},
	}
}

func readMetadata(root document.Node) *Charm {
	c := newCharm(root.Get("name").Required())
	if c.Name != "" && !ValidName(c.Name) {
		root.Get("name").Errorf("%q is not a charm name: use lower-case letters, digits and hyphens", c.Name)
	}
	series, deployment := root.Get("series"), root.Get("deployment")
	hasSeries := len(series.Texts()) > 0
	c.Sidecar = !hasSeries && deployment.Missing()
	switch {
	case hasSeries && !slices.Contains(series.Texts(), "kubernetes"):
		series.Errorf("this is a machine charm, for %s: Squall models Kubernetes only", strings.Join(series.Texts(), ", "))
	case root.Get("type").Text() == "bundle":
		root.Get("type").Errorf("this describes a bundle: give its bundle.yaml")
	}
	for _, key := range []string{"containers", "charm-user"} {
		if !c.Sidecar && root.Has(key) {
			root.Get(key).Errorf("%s belongs to sidecar charms, and series and deployment to podspec charms: a charm cannot have both", key)
		}
	}
	for _, key := range []string{"devices", "extra-bindings"} {
		c.leaveOut(root.Get(key), key)
	}
	if root.Get("subordinate").Bool() {
		root.Get("subordinate").Errorf("this is a subordinate charm, which is for machines: Squall models Kubernetes only")
	}
	c.Workload = Workload(deployment.Get("type").OneOf(string(Stateless), string(Stateful), string(Daemon)))
	c.Service = deployment.Get("service").OneOf("cluster", "loadbalancer", "external", "omit")
	if mode := deployment.Get("mode"); mode.OneOf("workload", "operator") == "operator" {
		c.ignore(mode, "operator mode is not modelled; the charm is given a workload")
	}
	c.readVersions(root)
	c.readUser(root.Get("charm-user"))

	for _, resource := range root.Get("resources").Entries() {
		if resource.Get("type").OneOf("file", "oci-image") == "oci-image" {
			c.Images[resource.Key] = resource.Get("upstream-source").Text()
		} else {
			c.fileResources = append(c.fileResources, resource.Key)
		}
	}
	c.readStores(root.Get("storage"))
	for _, container := range root.Get("containers").Entries() {
		c.readContainer(container)
	}
	for _, role := range []Role{Provides, Requires, Peers} {
		for _, endpoint := range root.Get(string(role)).Entries() {
			c.readEndpoint(role, endpoint)
		}
	}
	return c
}

func (c *Charm) readUser(n document.Node) {
	if user := n.TextAt(); slices.Contains([]string{"root", "sudoer", "non-root"}, user) {
		c.User = user
	} else if !n.Missing() {
		c.ignore(n, "charm-user is left out: Juju takes only root, sudoer or non-root")
	}
}

func (c *Charm) leaveOut(n document.Node, what string) {
	if !n.Missing() {
		c.ignore(n, what+" is not modelled, and is left out")
	}
}

func (c *Charm) ignore(at document.Node, why string) {
	c.notModelled(at.Place() + ": " + why)
}

func (c *Charm) notModelled(warning string) {
	c.Warnings, c.NotModelled = append(c.Warnings, warning), append(c.NotModelled, warning)
}

func checkPartName(what string, entry document.Entry) {
	name := entry.Key
	if what == "storage" {
		name = strings.ToLower(name) // Juju's reader takes capitals there.
	}
	if !partPattern.MatchString(name) {
		entry.Errorf("%q is not a %s name: use lower-case letters, digits and hyphens", entry.Key, what)
	}
}

func (c *Charm) readStores(stores document.Node) {
	byLowerCase := map[string]string{}
	for _, entry := range stores.Entries() {
		lower := strings.ToLower(entry.Key)
		if other, taken := byLowerCase[lower]; taken {
			entry.Errorf("the stores %s and %s differ only in case, which Kubernetes cannot tell apart", other, entry.Key)
		} else if lower != entry.Key {
			c.ignore(entry.Node, "Kubernetes takes no capitals in a name, so Juju may fail to make the store "+entry.Key+
				": its objects are named in lower case")
		}
		byLowerCase[lower] = entry.Key
		c.readStore(entry)
	}
}

func (c *Charm) readStore(entry document.Entry) {
	checkPartName("storage", entry)
	entry.Get("type").Required()
	if entry.Get("type").OneOf("filesystem", "block") == "block" {
		c.ignore(entry.Node, "block storage is modelled as a filesystem")
		if location := entry.Get("location"); !location.Missing() {
			location.Errorf("only a filesystem can have a location")
		}
	}
	if entry.Get("shared").Bool() {
		c.leaveOut(entry.Get("shared"), "shared storage")
	}
	store := Store{Location: entry.Get("location").Text(), ReadOnly: entry.Get("read-only").Bool()}
	if size := entry.Get("minimum-size"); !size.Missing() {
		var err error
		if store.SizeMiB, err = parseSize(size.Text()); err != nil {
			size.Errorf("%v", err)
		}
	}
	if count := entry.Get("multiple").Get("range"); !count.Missing() {
		least := leastOf(count)
		store.Optional = least == 0
		if least > 1 {
			c.leaveOut(count, "more than one instance of a store")
		}
	}
	c.Stores[entry.Key] = store
}

// leastOf returns the start of a range of counts.
func leastOf(count document.Node) uint64 {
	if number, err := strconv.ParseUint(string(count.JSON()), 10, 64); err == nil {
		return number
	}
	parts := rangePattern.FindStringSubmatch(count.Text())
	if parts == nil {
		count.Errorf("range must be a count, such as 1, 0-4 or 1+")
		return 1
	}
	number, _ := strconv.ParseUint(parts[1], 10, 64) // One that is too large gives the largest.
	return number
}

func (c *Charm) readContainer(entry document.Entry) {
	checkPartName("container", entry)
	resource := entry.Get("resource")
	id := func(n document.Node) *int64 {
		if n.Missing() {
			return nil
		}
		if number := n.Int(); number < 0 || number > math.MaxInt32 || (number >= 1000 && number <= 9999) {
			n.Errorf("a uid or gid must be from 0 to 2147483647, and not from 1000 to 9999, which Juju keeps for users")
		}
		return new(int64(n.Int()))
	}
	container := Container{Resource: resource.Text(), UID: id(entry.Get("uid")), GID: id(entry.Get("gid"))}
	if _, declared := c.Images[container.Resource]; container.Resource == "" {
		c.ignore(entry.Node, "Juju's provisioner fails on the container "+entry.Key+", which has no resource: assumed an image")
	} else if !declared {
		resource.Errorf("%s", document.Unknown("oci-image resource", container.Resource, sortedKeys(c.Images)))
	}
	for _, item := range entry.Get("mounts").Items() {
		mount := Mount{Storage: item.Get("storage").Required(), Location: item.Get("location").Text()}
		if _, declared := c.Stores[mount.Storage]; !declared && mount.Storage != "" {
			item.Errorf("%s", document.Unknown("storage", mount.Storage, sortedKeys(c.Stores)))
		}
		container.Mounts = append(container.Mounts, mount)
	}
	c.Containers[entry.Key] = container
}

func (c *Charm) readEndpoint(role Role, entry document.Entry) {
	if earlier, taken := c.Endpoints[entry.Key]; taken {
		entry.Errorf("the endpoint %q is under %s already", entry.Key, earlier.Role)
	}
	name := entry.Node
	if entry.IsMap() {
		name = entry.Get("interface")
		c.limits[entry.Key], _ = strconv.Atoi(entry.Get("limit").Text()) // Juju's own reader is as lenient.
	}
	if name.Text() == "" && !name.IsMap() && !name.IsList() {
		name.Errorf("the endpoint %q has no interface", entry.Key)
	}
	c.Endpoints[entry.Key] = Endpoint{Role: role, Interface: name.Text()}
}
