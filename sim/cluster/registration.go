package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/node"
)

const (
	// defaultNodes is the least with which a pod can move.
	defaultNodes = 2
	// mostNodes leaves address ranges for the nodes that replace lost ones.
	mostNodes = 200
	region    = "region-1"
)

var (
	zones = [...]string{"zone-a", "zone-b", "zone-c"}
	// capacity is shared by the Node objects, which are immutable.
	capacity = corev1.ResourceList{
		corev1.ResourcePods:             resource.MustParse("100k"),
		corev1.ResourceCPU:              resource.MustParse("64"),
		corev1.ResourceMemory:           resource.MustParse("256Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("1Ti"),
	}
)

// machine is what the cluster remembers of a node, also once it is lost.
type machine struct {
	name, zone string
	number     int
	// kept is what a node of KeepNode registers with. It is nil for any other.
	kept     *corev1.Node
	replaced bool
}

// CheckNodes is an error unless [StartWithNodes] takes this number of nodes.
func CheckNodes(nodes int) error {
	if nodes < 1 || nodes > mostNodes {
		return fmt.Errorf("the number of nodes must be from 1 to %d, not %d", mostNodes, nodes)
	}
	return nil
}

// AddNode adds a node with a name that has not been used before. It takes the zone of a node that is powered off and
// has no replacement yet, or else the next zone in turn. If a node of [Cluster.KeepNode] is powered off, AddNode
// brings that one back instead.
func (c *Cluster) AddNode() error {
	lost := slices.DeleteFunc(slices.Clone(c.machines), func(m *machine) bool { return m.replaced || c.isRunning(m.name) })
	if i := slices.IndexFunc(lost, func(m *machine) bool { return m.kept != nil }); i >= 0 {
		return c.join(lost[i])
	}
	for c.machine(c.nextName()) != nil {
		c.nodesMade++
	}
	m := c.newMachine(c.nextName())
	if len(lost) > 0 {
		m.zone, lost[0].replaced = lost[0].zone, true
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
	if m == nil {
		m = c.newMachine(like.Name)
	}
	if m.kept != nil {
		return nil
	}
	m.kept, m.replaced = like.DeepCopy(), false
	if c.isRunning(m.name) {
		return nil
	}
	return c.join(m)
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
	m := &machine{name: name, zone: zones[turn%len(zones)]}
	c.machines = append(c.machines, m)
	return m
}

func (c *Cluster) noticeNode(change sim.Change) {
	switch m := c.machine(change.Object().GetName()); {
	case m == nil:
	case change.New != nil:
		m.zone = cmp.Or(change.New.GetLabels()[corev1.LabelTopologyZone], m.zone)
	case m.kept != nil:
		// The replacement may be up before the Node object of the lost machine is deleted.
		c.world.After(0, func() { c.registerAgain(m) })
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
	m.number = c.nodesMade
	c.nodes = append(c.nodes, node.Start(c.world, m.name, m.number, c.runtime))
	return c.create(m.object(c.world.Time()))
}

// object returns the Node that a machine's kubelet registers.
func (m *machine) object(now time.Time) *corev1.Node {
	n := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: m.name, Labels: map[string]string{
			corev1.LabelHostname: m.name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
			"beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": "amd64",
			corev1.LabelTopologyZone: m.zone, corev1.LabelTopologyRegion: region,
		}},
		Status: corev1.NodeStatus{
			Conditions: node.Healthy(now),
			Capacity:   capacity, Allocatable: capacity,
			Addresses: []corev1.NodeAddress{
				{Type: corev1.NodeInternalIP, Address: fmt.Sprintf("192.168.%d.%d", m.number/256, m.number%256)},
				{Type: corev1.NodeHostName, Address: m.name},
			},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: 10250}},
		},
	}
	if m.kept != nil {
		maps.Copy(n.Labels, m.kept.Labels)
		n.Spec.Taints = slices.Clone(m.kept.Spec.Taints)
		has, offers := m.kept.Status.Capacity, m.kept.Status.Allocatable
		n.Status.Capacity, n.Status.Allocatable = overlay(capacity, offers, has), overlay(capacity, has, offers)
	}
	n.Status.NodeInfo = corev1.NodeSystemInfo{
		OperatingSystem: n.Labels[corev1.LabelOSStable], Architecture: n.Labels[corev1.LabelArchStable],
		KubeletVersion: "v" + release + ".0", ContainerRuntimeVersion: "containerd://2.1.0",
		OSImage: "Squall", KernelVersion: "6.8.0",
	}
	return n
}

// overlay merges lists, of which the later count.
func overlay(lists ...corev1.ResourceList) corev1.ResourceList {
	all := corev1.ResourceList{}
	for _, list := range lists {
		maps.Copy(all, list)
	}
	return all
}
