package hosted

import "slices"

// fewObjects is about how many samples a run creates at most, since a folder may hold dozens.
const fewObjects = 3

// findNeeds notes which samples name another, as a backup names its database. Those of one kind are peers.
func (s *Subject) findNeeds() {
	for i, o := range s.objects {
		if o.written == nil {
			continue
		}
		content := o.decoded()
		delete(content, "metadata")
		for j, other := range s.objects {
			if other.written != nil && other.key.Kind != o.key.Kind && holdsText(content, other.key.Name) {
				s.objects[i].needs = append(s.objects[i].needs, j)
			}
		}
	}
}

func holdsText(value any, name string) bool {
	fields, _ := value.(map[string]any)
	for _, inner := range fields {
		if holdsText(inner, name) {
			return true
		}
	}
	list, _ := value.([]any)
	return value == name || slices.ContainsFunc(list, func(item any) bool { return holdsText(item, name) })
}

func (s *Subject) indexes() (all []int) {
	for i := range s.objects {
		all = append(all, i)
	}
	return all
}

// withNeeds returns some objects, each after those that it needs.
func (s *Subject) withNeeds(chosen []int) (all []int) {
	seen := map[int]bool{}
	var add func(indexes []int)
	add = func(indexes []int) {
		for _, i := range indexes {
			if !seen[i] {
				seen[i] = true
				add(s.objects[i].needs)
				all = append(all, i)
			}
		}
	}
	add(chosen)
	return all
}

// isNeeded reports whether one of some objects needs another. A sensible user does not delete that one.
func (s *Subject) isNeeded(i int, by []int) bool {
	return slices.ContainsFunc(by, func(j int) bool { return slices.Contains(s.objects[j].needs, i) })
}

// objectPercent is each object's chance to be in a run.
func (s *Subject) objectPercent() int {
	if len(s.written) == 0 || len(s.objects) == 0 {
		return 50
	}
	return max(1, min(50, 100*fewObjects/len(s.objects)))
}
