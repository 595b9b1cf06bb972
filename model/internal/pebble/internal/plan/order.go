package plan

import (
	"fmt"
	"slices"
	"strings"
)

// graph leads from a service to others.
type graph map[string][]string

// reach returns some services and all that they lead to, nearest first.
func (g graph) reach(from ...string) []string {
	var found []string
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		if !slices.Contains(found, queue[0]) {
			found = append(found, queue[0])
			queue = append(queue, g[queue[0]]...)
		}
	}
	return found
}

// StartOrder returns the services and those that they require, in lanes. Lanes run side by side, each in its order.
func (l *Layer) StartOrder(names []string) ([][]string, error) { return l.order(names, false) }

// StopOrder is like StartOrder, for the services and those that require them.
func (l *Layer) StopOrder(names []string) ([][]string, error) { return l.order(names, true) }

func (l *Layer) order(names []string, reversed bool) ([][]string, error) {
	link := func(g graph, from, to string) {
		if reversed {
			from, to = to, from
		}
		g[from] = append(g[from], to)
	}
	brings, waits := graph{}, graph{}
	for name, service := range Sorted(l.Services) {
		for _, other := range service.Requires {
			link(brings, name, other)
		}
	}
	names = brings.reach(names...)
	for _, name := range names {
		if l.Services[name] == nil {
			return nil, fmt.Errorf("service %q does not exist", name)
		}
	}
	slices.Sort(names)
	absent := func(name string) bool { return !slices.Contains(names, name) }
	for _, name := range names {
		for _, other := range slices.DeleteFunc(slices.Clone(l.Services[name].After), absent) {
			link(waits, name, other)
		}
		for _, other := range slices.DeleteFunc(slices.Clone(l.Services[name].Before), absent) {
			link(waits, other, name)
		}
	}
	ordered, err := waits.sort(names)
	return l.lanes(ordered), err
}

// sort puts each name after those that it leads to.
func (g graph) sort(names []string) ([]string, error) {
	var ordered []string
	entered := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if entered[name] {
			return
		}
		entered[name] = true
		for _, other := range g[name] {
			visit(other)
		}
		ordered = append(ordered, name)
	}
	for _, name := range names {
		visit(name)
	}
	for _, name := range ordered {
		leadsAway := func(other string) bool { return !slices.Contains(g.reach(other), name) }
		loop := slices.DeleteFunc(g.reach(name), leadsAway)
		if len(loop) > 1 {
			slices.Sort(loop)
			return nil, fmt.Errorf("services in before/after loop: %s", strings.Join(loop, ", "))
		}
	}
	return ordered, nil
}

// lanes puts a service into one lane with what it requires. Any other goes into the lane after its predecessor's, so
// "after" alone makes nothing wait.
func (l *Layer) lanes(ordered []string) [][]string {
	laneOf := map[string]int{}
	lane := -1
	for _, name := range ordered {
		group := append([]string{name}, l.Services[name].Requires...)
		lane++
		for _, member := range group {
			if known, ok := laneOf[member]; ok {
				lane = known
				break
			}
		}
		for _, member := range group {
			laneOf[member] = lane
		}
	}
	lanes := make([][]string, len(ordered))
	for _, name := range ordered {
		lanes[laneOf[name]] = append(lanes[laneOf[name]], name)
	}
	return slices.DeleteFunc(lanes, func(lane []string) bool { return lane == nil })
}
