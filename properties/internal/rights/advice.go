package rights

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
)

// mostAdvised is how many rules a report lists.
const mostAdvised = 4

// field is one list of a rule, with its name in each notation.
type field struct {
	goName, key, marker string
	values              []string
}

func joinFields(r rbacv1.PolicyRule, separator string, write func(field) string) string {
	var parts []string
	for _, f := range []field{
		{"APIGroups", "apiGroups", "groups", r.APIGroups},
		{"Resources", "resources", "resources", r.Resources},
		{"NonResourceURLs", "nonResourceURLs", "urls", r.NonResourceURLs},
		{"ResourceNames", "resourceNames", "resourceNames", r.ResourceNames},
		{"Verbs", "verbs", "verbs", r.Verbs},
	} {
		if len(f.values) > 0 {
			parts = append(parts, write(f))
		}
	}
	return strings.Join(parts, separator)
}

var plainWord = regexp.MustCompile(`^[a-z/][a-z0-9./-]*$`)

func joinWords(words []string, separator string) string {
	words = slices.Clone(words)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = strconv.Quote(word)
		}
	}
	return strings.Join(words, separator)
}

// advise says how to add the rules that are missing in a namespace.
func (p *Policy) advise(namespace string, missing []rbacv1.PolicyRule) string {
	target := p.roleFor(namespace, missing[0])
	var rules, markers []string
	for _, r := range missing[:min(len(missing), mostAdvised)] {
		rules = append(rules, "{"+joinFields(r, ", ", func(f field) string { return f.key + ": [" + joinWords(f.values, ", ") + "]" })+"}")
		marker := joinFields(r, ",", func(f field) string { return f.marker + "=" + joinWords(f.values, ";") })
		if target.kind == roleKind {
			marker = "namespace=" + target.Namespace + "," + marker
		}
		markers = append(markers, "// +kubebuilder:rbac:"+marker)
	}
	if more := len(missing) - mostAdvised; more > 0 {
		rules = append(rules, fmt.Sprintf("%d more", more))
	}
	where := "a ClusterRole that is bound to the ServiceAccount " + p.account.name
	if target.place != "" {
		where = "the " + target.kind + " at " + target.place
	}
	advice := fmt.Sprintf("Add %s to %s", strings.Join(rules, " and "), where)
	if strings.Contains(target.place, "leader_election") {
		return advice // No marker generates that file.
	}
	return advice + ", or with kubebuilder " + strings.Join(markers, " ")
}

// roleFor returns the shipped role that a rule is best added to, or the zero one.
func (p *Policy) roleFor(namespace string, missing rbacv1.PolicyRule) (best role) {
	rank := func(r role) (points int) {
		mentions := slices.ContainsFunc(r.Rules, func(rule rbacv1.PolicyRule) bool {
			return len(missing.Resources) > 0 && slices.Contains(rule.Resources, missing.Resources[0])
		})
		for _, merit := range []bool{mentions, strings.HasSuffix(r.Name, "manager-role"), r.kind == clusterRoleKind} {
			points *= 2
			if merit {
				points++
			}
		}
		return points
	}
	for _, g := range p.granted {
		if !g.holdsIn(namespace) || g.role.place == "" {
			continue
		}
		// An aggregated role's own rules are overwritten.
		for _, r := range p.files.roles {
			counts := r.place != "" && r.AggregationRule == nil && (r == g.role || g.role.selects(r))
			if counts && (best.place == "" || cmp.Or(rank(r)-rank(best), len(r.Rules)-len(best.Rules)) > 0) {
				best = r
			}
		}
	}
	return best
}
