package cluster

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/node"
	"github.com/squall/squall/sim/kind"
)

const (
	// defaultNodes is the least with which a pod can move.
	defaultNodes = 2
	// mostNodes leaves address ranges for the nodes that replace lost ones.
	mostNodes = 200
	region    = "region-1"
)

var (
	zones    = [...]string{"zone-a", "zone-b", "zone-c"}
	capacity = corev1.ResourceList{
		corev1.ResourcePods:             resource.MustParse("100k"),
		corev1.ResourceCPU:              resource.MustParse("64"),
		corev1.ResourceMemory:           resource.MustParse("256Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("1Ti"),
	}
)

// machine is what the cluster remembers of a node, also once it is lost.
type machine struct {
	name   string
	number int
	// like holds the labels, taints and resources that it registers with, and that its replacement takes over.
	like corev1.Node
	// kept says that its replacement has the same name. adopted says that a user made its Node.
	kept, adopted bool
	// replaced says that nothing is to take its place any more.
	replaced bool
	// succeeds says that it runs under the Node object of a lost machine, which is yet to be deleted.
	succeeds bool
}

// CheckNodes is an error unless [StartWithNodes] takes this number of nodes.
func CheckNodes(nodes int) error {
	if nodes < 1 || nodes > mostNodes {
		return fmt.Errorf("the number of nodes must be from 1 to %d, not %d", mostNodes, nodes)
	}
	return nil
}

// AddNode adds a node with a name that has not been used before. It takes the zone, labels and size of a node that is
// powered off and has no replacement yet, or else the next zone in turn. If a node of [Cluster.KeepNode] is powered
// off, AddNode brings that one back instead.
func (c *Cluster) AddNode() error {
	lost := slices.DeleteFunc(slices.Clone(c.machines), func(m *machine) bool { return m.replaced || c.isRunning(m.name) })
	if i := slices.IndexFunc(lost, func(m *machine) bool { return m.kept }); i >= 0 {
		return c.join(lost[i])
	}
	for c.machine(c.nextName()) != nil {
		c.nodesMade++
	}
	m := c.newMachine(c.nextName())
	if len(lost) > 0 {
		lost[0].replaced = true
		m.like.Labels, m.like.Status = maps.Clone(lost[0].like.Labels), lost[0].like.Status
		delete(m.like.Labels, corev1.LabelHostname)
	}
	return c.join(m)
}

// KeepNode adds a node with this name and these labels, unless one of that name is running. If it is lost,
// its replacement has the same name and labels.
func (c *Cluster) KeepNode(name string, labels map[string]string) error {
	return c.KeepNodeLike(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}})
}

// KeepNodeLike is [Cluster.KeepNode] for a node with the name, labels, taints, capacity and allocatable resources of
// like. The labels and resources that like lacks are those of every node.
func (c *Cluster) KeepNodeLike(like *corev1.Node) error {
	m := c.machine(like.Name)
	switch {
	case m == nil:
		m = c.newMachine(like.Name)
	case m.kept:
		return nil
	}
	m.keep(like)
	if c.isRunning(m.name) {
		return nil
	}
	return c.join(m)
}

// AdoptNode runs a kubelet for a Node that a user has created, and has it fill in the labels and the status that
// the Node lacks. The node is kept, as with [Cluster.KeepNode], until the Node is deleted while it runs.
// A Node that says it is not ready is left alone.
func (c *Cluster) AdoptNode(name string) error {
	given := sim.Lookup[*corev1.Node](c.world.Objects(), "", name)
	notReady := func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
	}
	if given == nil || kind.Terminating(given) || slices.ContainsFunc(given.Status.Conditions, notReady) {
		return nil
	}
	m := c.machine(name)
	if m == nil {
		m = c.newMachine(name)
	}
	if !c.isRunning(name) {
		m.keep(given)
		if err := c.join(m); err != nil {
			return err
		}
		m.adopted, m.succeeds = true, false
	}
	own, whole := m.object(c.world.Time()), kind.ShallowCopy(given)
	whole.Labels = own.Labels
	kubelet := sim.Identity{Name: "kubelet/" + name, Role: sim.Cluster}
	labelled, err := c.world.Do(kubelet, sim.Write(sim.VerbUpdate, whole))
	if err == nil {
		whole = kind.ShallowCopy(labelled.Object.(*corev1.Node))
		whole.Status = own.Status
		r := sim.Write(sim.VerbUpdate, whole)
		r.Subresource = "status"
		_, err = c.world.Do(kubelet, r)
	}
	return err
}

func (m *machine) keep(like *corev1.Node) {
	m.kept, m.replaced = true, false
	m.resemble(like)
	// These come and go with a node's health and its cordon.
	m.like.Spec.Taints = slices.DeleteFunc(slices.Clone(like.Spec.Taints), func(taint corev1.Taint) bool {
		return strings.HasPrefix(taint.Key, "node.kubernetes.io/")
	})
}

// resemble takes over a node's labels and resources. The machine stays in its zone unless the labels name another.
func (m *machine) resemble(like *corev1.Node) {
	labels := map[string]string{corev1.LabelTopologyZone: m.like.Labels[corev1.LabelTopologyZone]}
	maps.Copy(labels, like.Labels)
	m.like.Labels = labels
	m.like.Status.Capacity, m.like.Status.Allocatable = like.Status.Capacity, like.Status.Allocatable
}

func (c *Cluster) nextName() string { return "node-" + strconv.Itoa(c.nodesMade+1) }

func (c *Cluster) isRunning(name string) bool {
	return slices.ContainsFunc(c.nodes, func(n *node.Node) bool { return n.Name() == name })
}

func (c *Cluster) machine(name string) *machine {
	if i := slices.IndexFunc(c.machines, func(m *machine) bool { return m.name == name }); i >= 0 {
		return c.machines[i]
	}
	return nil
}

func (c *Cluster) newMachine(name string) *machine {
	turn := 0
	for _, m := range c.machines {
		if !m.replaced {
			turn++
		}
	}
	m := &machine{name: name}
	m.like.Labels = map[string]string{corev1.LabelTopologyZone: zones[turn%len(zones)]}
	c.machines = append(c.machines, m)
	return m
}

func (c *Cluster) noticeNode(change sim.Change) {
	switch m := c.machine(change.Object().GetName()); {
	case m == nil:
	case change.New != nil:
		m.resemble(change.New.(*corev1.Node))
	case m.adopted && !m.succeeds && c.isRunning(m.name):
		m.replaced = true
		c.world.After(0, func() { c.retire(m) })
	case m.kept:
		m.succeeds = false
		c.world.After(0, func() { c.registerAgain(m) })
	}
}

func (c *Cluster) retire(m *machine) {
	if m.replaced {
		_ = c.PowerOff(m.name) // It may have been lost meanwhile.
	}
}

func (c *Cluster) registerAgain(m *machine) {
	if !c.isRunning(m.name) {
		return
	}
	if err := c.create(m.object(c.world.Time())); err != nil {
		c.world.Halt(err)
	}
}

func (c *Cluster) join(m *machine) error {
	c.nodesMade++
	m.number, m.succeeds = c.nodesMade, c.world.Objects().Get(sim.Key{Kind: kind.Node, Name: m.name}) != nil
	c.nodes = append(c.nodes, node.Start(c.world, m.name, m.number, c.runtime))
	return c.create(m.object(c.world.Time()))
}

// object returns the Node that a machine's kubelet registers.
func (m *machine) object(now time.Time) *corev1.Node {
	has, offers := m.like.Status.Capacity, m.like.Status.Allocatable
	n := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: m.name, Labels: map[string]string{
			corev1.LabelHostname: m.name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
			"beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": "amd64",
			corev1.LabelTopologyRegion: region,
		}},
		Status: corev1.NodeStatus{
			Conditions: node.Healthy(now),
			Capacity:   overlay(capacity, offers, has), Allocatable: overlay(capacity, has, offers),
			Addresses: []corev1.NodeAddress{
				{Type: corev1.NodeInternalIP, Address: fmt.Sprintf("192.168.%d.%d", m.number/256, m.number%256)},
				{Type: corev1.NodeHostName, Address: m.name},
			},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: 10250}},
		},
	}
	maps.Copy(n.Labels, m.like.Labels)
	n.Spec.Taints = slices.Clone(m.like.Spec.Taints)
	n.Status.NodeInfo = corev1.NodeSystemInfo{
		OperatingSystem: n.Labels[corev1.LabelOSStable], Architecture: n.Labels[corev1.LabelArchStable],
		KubeletVersion: "v" + release + ".0", ContainerRuntimeVersion: "containerd://2.1.0",
		OSImage: "Squall", KernelVersion: "6.8.0",
	}
	return n
}

// overlay merges lists, of which the later count.
func overlay(lists ...corev1.ResourceList) corev1.ResourceList {
	all := make(corev1.ResourceList, len(capacity))
	for _, list := range lists {
		maps.Copy(all, list)
	}
	return all
}
