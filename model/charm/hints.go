package charm

import (
	"slices"

	"github.com/squall/squall/model/internal/script"
	"github.com/squall/squall/sim/document"
)

// Hints are a charm's squall.yaml: what its code does that matters to the provisioner.
type Hints struct {
	PatchService *ServicePatch `yaml:"patch-service,omitempty"`
	// MissingResources are images that the store cannot supply.
	MissingResources []string `yaml:"missing-resources,omitempty"`
	// Values fill podspec placeholders that are not options.
	Values map[string]string `yaml:"values,omitempty"`
	// FollowersWait is the waiting message that units other than the leader set.
	FollowersWait string `yaml:"followers-wait,omitempty"`
}

// ServicePatch is a charm's change to its application's Service.
type ServicePatch struct {
	Type  string   `yaml:"type,omitempty"`
	Ports []int32  `yaml:"ports,omitempty"`
	Hooks []string `yaml:"hooks"`
}

var hintKeys = append([]string{"patch-service", "missing-resources", "values", "followers-wait"}, script.Keys...)

func isHintKey(key string) bool { return slices.Contains(hintKeys, key) }

func (h *Hints) setValue(name, value string) {
	if h.Values == nil {
		h.Values = map[string]string{}
	}
	h.Values[name] = value
}

// readHints takes a charm that is not at hand to have whichever images they name.
func (c *Charm) readHints(root document.Node, isAssumed bool) {
	root.OnlyKeys(hintKeys...)
	c.script = script.Read(root)
	if !isAssumed {
		c.checkScript(root)
	}
	c.Hints.FollowersWait = root.Get("followers-wait").Text()
	for _, resource := range root.Get("missing-resources").OneOrMore() {
		if _, declared := c.Images[resource.Text()]; !declared && isAssumed && resource.Text() != "" {
			c.Images[resource.Text()] = ""
		} else if !declared {
			resource.Errorf("%s", document.Unknown("oci-image resource", resource.Text(), sortedKeys(c.Images)))
		}
		c.Hints.MissingResources = append(c.Hints.MissingResources, resource.Text())
	}
	for _, entry := range root.Get("values").Entries() {
		c.Hints.setValue(entry.Key, entry.Text())
	}
	if patch := root.Get("patch-service"); !patch.Missing() {
		if c.Service == "omit" {
			patch.Errorf("the charm's metadata omits the Service, so there is none to patch")
		}
		c.Hints.PatchService = readServicePatch(patch)
	}
}

func readServicePatch(n document.Node) *ServicePatch {
	n.OnlyKeys("type", "ports", "hooks")
	patch := &ServicePatch{Type: n.Get("type").OneOf("ClusterIP", "NodePort", "LoadBalancer")}
	seen := map[int]bool{}
	for _, item := range n.Get("ports").OneOrMore() {
		port := item.Int()
		if port < 1 || port > 65535 || seen[port] {
			item.Errorf("a port must be from 1 to 65535, and be given once")
		}
		seen[port] = true
		patch.Ports = append(patch.Ports, int32(port))
	}
	for _, hook := range n.Get("hooks").OneOrMore() {
		if hook.Text() == "" {
			hook.Errorf("a hook needs a name")
		}
		patch.Hooks = append(patch.Hooks, hook.OneOf("install", "update-status", "pebble-ready", "upgrade-charm"))
	}
	if len(patch.Hooks) == 0 {
		patch.Hooks = []string{"install"}
	}
	return patch
}
