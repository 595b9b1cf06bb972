package controllers

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim/kind"
)

// unhindered holds the conditions of a namespace whose deletion nothing holds up.
var unhindered = []corev1.NamespaceCondition{
	{Type: corev1.NamespaceDeletionDiscoveryFailure, Reason: "ResourcesDiscovered", Message: "All resources successfully discovered"},
	{Type: corev1.NamespaceDeletionGVParsingFailure, Reason: "ParsedGroupVersions", Message: "All legacy kube types successfully parsed"},
	{
		Type: corev1.NamespaceDeletionContentFailure, Reason: "ContentDeleted",
		Message: "All content successfully deleted, may be waiting on finalization",
	},
	{Type: corev1.NamespaceContentRemaining, Reason: "ContentRemoved", Message: "All content successfully removed"},
	{Type: corev1.NamespaceFinalizersRemaining, Reason: "ContentHasNoFinalizers", Message: "All content-preserving finalizers finished"},
}

// deletionConditions says what holds up a namespace's deletion.
func deletionConditions(
	namespace *corev1.Namespace, left []kind.Object, failures []error, now time.Time,
) []corev1.NamespaceCondition {
	hindrances := hindrancesOf(left, failures)
	conditions := slices.Clone(namespace.Status.Conditions)
	for _, c := range unhindered {
		c.Status, c.LastTransitionTime = corev1.ConditionFalse, metav1.NewTime(now)
		if h, found := hindrances[c.Type]; found {
			c.Status, c.Reason, c.Message = corev1.ConditionTrue, h.reason, h.message
		}
		i := slices.IndexFunc(conditions, func(old corev1.NamespaceCondition) bool { return old.Type == c.Type })
		if i < 0 {
			conditions = append(conditions, c)
			continue
		}
		if conditions[i].Status == c.Status {
			c.LastTransitionTime = conditions[i].LastTransitionTime
		}
		conditions[i] = c
	}
	return conditions
}

type hindrance struct{ reason, message string }

func hindrancesOf(left []kind.Object, failures []error) map[corev1.NamespaceConditionType]hindrance {
	found := map[corev1.NamespaceConditionType]hindrance{}
	resources, finalizers := map[string]int{}, map[string]int{}
	for _, o := range left {
		resources[kind.Of(o).Resource+"."+kind.Of(o).Group]++
		for _, finalizer := range o.GetFinalizers() {
			finalizers[finalizer]++
		}
	}
	if len(resources) > 0 {
		found[corev1.NamespaceContentRemaining] = hindrance{"SomeResourcesRemain",
			"Some resources are remaining: " + listCounts("%s has %d resource instances", resources)}
	}
	if len(finalizers) > 0 {
		found[corev1.NamespaceFinalizersRemaining] = hindrance{"SomeFinalizersRemain",
			"Some content in the namespace has finalizers remaining: " + listCounts("%s in %d resource instances", finalizers)}
	}
	if len(failures) > 0 {
		var messages []string
		for _, err := range failures {
			messages = append(messages, err.Error())
		}
		slices.Sort(messages)
		found[corev1.NamespaceDeletionContentFailure] = hindrance{"ContentDeletionFailed",
			fmt.Sprintf("Failed to delete all resource types, %d remaining: %s", len(messages), strings.Join(messages, ", "))}
	}
	return found
}

func listCounts(format string, counts map[string]int) string {
	var items []string
	for name, n := range counts {
		items = append(items, fmt.Sprintf(format, name, n))
	}
	slices.Sort(items)
	return strings.Join(items, ", ")
}
