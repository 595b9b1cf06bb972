package play

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/kind"
)

// This file has kubectl cordon, uncordon and taint.

// parseNodes reads the line of a command that takes nodes by their bare names.
func (l *kubectlLine) parseNodes() (args []string, t targets, err error) {
	read := l.targetFlags(targets{})
	args, err = l.parse()
	if err != nil {
		return nil, t, err
	}
	if len(args) == 0 && !l.flags.Changed("selector") {
		return nil, t, l.usage("NODE, or -l SELECTOR")
	}
	named := args
	if len(args) == 0 || !strings.Contains(args[0], "/") {
		named = append([]string{"node"}, args...)
	}
	t, err = read(named)
	if err == nil {
		err = t.only(l.command, kind.Node)
	}
	return args, t, err
}

func parseCordon(l *kubectlLine) ([]Step, error) {
	args, nodes, err := l.parseNodes()
	return []Step{l.step(args, nodes.each(cordon(l.command == "cordon")))}, err
}

func cordon(on bool) func(*Run, kind.Object) error {
	return func(r *Run, node kind.Object) error {
		return r.merge(node, didCordon, "/spec/unschedulable", strconv.FormatBool(on))
	}
}

// taintChange adds a taint, or removes those of its key. A removal need not name an effect.
type taintChange struct {
	corev1.Taint
	remove bool
}

var taintEffects = []corev1.TaintEffect{
	corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute,
}

func parseTaint(l *kubectlLine) ([]Step, error) {
	overwrite, read := l.flags.Bool("overwrite", false, ""), l.targetFlags(targets{})
	args, err := l.parse()
	if err != nil {
		return nil, err
	}
	first := slices.IndexFunc(args, func(arg string) bool { return strings.ContainsAny(arg, "=:") || strings.HasSuffix(arg, "-") })
	if first < 1 {
		return nil, l.usage("nodes NAME KEY=VALUE:EFFECT..., or KEY:EFFECT- to remove one")
	}
	var changes []taintChange
	for _, arg := range args[first:] {
		change, err := readTaint(arg)
		if err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	nodes, err := read(args[:first])
	if err == nil {
		err = nodes.only(l.command, kind.Node)
	}
	return []Step{l.step(args, nodes.each(func(r *Run, o kind.Object) error {
		node, ok := o.(*corev1.Node)
		if !ok {
			return notFor("taint", kind.Of(o))
		}
		taints, err := retainted(node, changes, *overwrite)
		if err != nil {
			return err
		}
		return r.merge(node, didPatch, "/spec/taints", asJSON(taints))
	}))}, err
}

func readTaint(text string) (c taintChange, err error) {
	spec, remove := strings.CutSuffix(text, "-")
	pair, effect, hasEffect := strings.Cut(spec, ":")
	c.Key, c.Value, _ = strings.Cut(pair, "=")
	c.Effect, c.remove = corev1.TaintEffect(effect), remove
	if c.Key == "" || ((hasEffect || !remove) && !slices.Contains(taintEffects, c.Effect)) {
		return c, fmt.Errorf("%q is no taint: write KEY=VALUE:EFFECT, with NoSchedule, PreferNoSchedule or NoExecute", text)
	}
	return c, nil
}

func retainted(node *corev1.Node, changes []taintChange, overwrite bool) ([]corev1.Taint, error) {
	taints := slices.Clone(node.Spec.Taints)
	for _, c := range changes {
		before := len(taints)
		taints = slices.DeleteFunc(taints, func(t corev1.Taint) bool {
			return t.Key == c.Key && (c.Effect == "" || t.Effect == c.Effect)
		})
		switch had := len(taints) < before; {
		case c.remove && !had:
			return nil, fmt.Errorf("taint %q not found on node %s", c.ToString(), node.Name)
		case !c.remove && had && !overwrite:
			return nil, fmt.Errorf("node %s already has a taint %s with that effect, and --overwrite is false", node.Name, c.Key)
		case !c.remove:
			taints = slices.Insert(taints, 0, c.Taint)
		}
	}
	return taints, nil
}
