package manifests

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/properties/internal/workload"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// plainLabels are those that every node has. The values of the first two differ from node to node.
var plainLabels = labels.Set{
	corev1.LabelHostname: "any", corev1.LabelTopologyZone: "any", corev1.LabelTopologyRegion: "region-1",
	corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
	"beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": "amd64",
}

// registered returns an assumed node with the labels that the cluster adds.
func registered(node *corev1.Node) *corev1.Node {
	all := labels.Merge(plainLabels, labels.Set{corev1.LabelHostname: cmp.Or(node.Name, "any")})
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: cmp.Or(node.Name, "any"), Labels: labels.Merge(all, node.Labels)}}
}

// needNode adds a node for each set of labels that no node has yet, and for each name.
func (a *assumer) needNode(spec *corev1.PodSpec) {
	nodes := sim.Only[*corev1.Node](a.assumed)
	suits := func(node *corev1.Node) bool { return workload.Selects(spec, registered(node)) }
	declared := sim.Only[*corev1.Node](a.manifest.Objects)
	if spec.NodeName == "" && slices.ContainsFunc(slices.Concat([]*corev1.Node{{}}, declared, nodes), suits) {
		return
	}
	wanted := nodeFor(spec, nodes, 0)
	if wanted == nil {
		return
	}
	if node := a.need(kind.Node, wanted.Name); node != nil && len(wanted.Labels) > 0 {
		node.SetLabels(labels.Merge(node.GetLabels(), wanted.Labels))
	}
}

// needNodeOfStorage adds a node that a volume is tied to, or at which a class makes volumes.
func (a *assumer) needNodeOfStorage() {
	var terms []corev1.NodeSelectorTerm
	switch o := a.user.(type) {
	case *corev1.PersistentVolume:
		if o.Spec.NodeAffinity != nil && o.Spec.NodeAffinity.Required != nil {
			terms = o.Spec.NodeAffinity.Required.NodeSelectorTerms
		}
	case *storagev1.StorageClass:
		for _, topology := range o.AllowedTopologies {
			var term corev1.NodeSelectorTerm
			for _, e := range topology.MatchLabelExpressions {
				term.MatchExpressions = append(term.MatchExpressions,
					corev1.NodeSelectorRequirement{Key: e.Key, Operator: corev1.NodeSelectorOpIn, Values: e.Values})
			}
			terms = append(terms, term)
		}
	}
	if len(terms) > 0 {
		a.needNode(&corev1.PodSpec{Affinity: requiring(terms...)})
	}
}

func requiring(terms ...corev1.NodeSelectorTerm) *corev1.Affinity {
	required := &corev1.NodeSelector{NodeSelectorTerms: terms}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
}

// nodeFor returns a node that a pod selects, or nil if there can be none. Where the pod allows several values,
// turn says which to take.
func nodeFor(spec *corev1.PodSpec, assumed []*corev1.Node, turn int) *corev1.Node {
	terms := workload.RequiredTerms(spec)
	if len(terms) == 0 {
		terms = make([]corev1.NodeSelectorTerm, 1)
	}
	for i := range terms {
		term := terms[(turn+i)%len(terms)]
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: spec.NodeName, Labels: maps.Clone(spec.NodeSelector)}}
		for _, r := range term.MatchExpressions {
			meet(node, r, turn)
		}
		for _, r := range term.MatchFields {
			if r.Operator == corev1.NodeSelectorOpIn && len(r.Values) > 0 {
				node.Name = cmp.Or(node.Name, r.Values[0])
			}
		}
		// Only one node may have a host name, and the cluster's own nodes have theirs.
		if host := node.Labels[corev1.LabelHostname]; len(node.Labels) == 1 && strings.HasPrefix(host, "node-") {
			node.Name = cmp.Or(node.Name, host)
		}
		node.Name = cmp.Or(node.Name, "assumed-"+strconv.Itoa(len(assumed)+1))
		if spec.NodeName != "" || workload.Selects(spec, registered(node)) {
			return node
		}
	}
	return nil
}

// meet gives a node a label that a requirement asks for, unless the pod has already asked for one of that key.
func meet(node *corev1.Node, r corev1.NodeSelectorRequirement, turn int) {
	_, given := node.Labels[r.Key]
	plain, isPlain := plainLabels[r.Key]
	listed := isPlain && slices.Contains(r.Values, plain)
	value := "assumed"
	switch {
	case given:
		return
	case r.Operator == corev1.NodeSelectorOpIn && len(r.Values) > 0 && !listed:
		value = r.Values[turn%len(r.Values)]
	case r.Operator == corev1.NodeSelectorOpGt && len(r.Values) == 1:
		bound, _ := strconv.Atoi(r.Values[0]) // The node is not taken unless the pod selects it.
		value = strconv.Itoa(bound + 1)
	case r.Operator == corev1.NodeSelectorOpLt && len(r.Values) == 1:
		bound, _ := strconv.Atoi(r.Values[0])
		value = strconv.Itoa(bound - 1)
	case r.Operator == corev1.NodeSelectorOpExists && !isPlain:
	case r.Operator == corev1.NodeSelectorOpNotIn && listed:
	default:
		return
	}
	metav1.SetMetaDataLabel(&node.ObjectMeta, r.Key, value)
}
