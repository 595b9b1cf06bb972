package snapshot

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/squall/squall/sim/kind"
)

type column struct{ name, value string }

// tableOf gives ages as of the moment that is served. k is nil for a custom kind.
func tableOf(k *kind.Kind, items []json.RawMessage, now time.Time) metav1.Table {
	table := metav1.Table{TypeMeta: metav1.TypeMeta{APIVersion: metav1.SchemeGroupVersion.String(), Kind: "Table"}, Rows: []metav1.TableRow{}}
	for _, item := range items {
		var o kind.Object = &metav1.PartialObjectMetadata{}
		if k != nil {
			o = k.New()
		}
		_ = json.Unmarshal(item, o) // The server has just written it.
		columns := slices.Concat([]column{{"Name", o.GetName()}}, columnsOf(o), []column{{"Age", duration.HumanDuration(now.Sub(o.GetCreationTimestamp().Time))}})
		partial := meta.AsPartialObjectMetadata(o)
		partial.TypeMeta = metav1.TypeMeta{APIVersion: table.APIVersion, Kind: "PartialObjectMetadata"}
		row := metav1.TableRow{Object: runtime.RawExtension{Object: partial}}
		table.ColumnDefinitions = nil
		for _, c := range columns {
			table.ColumnDefinitions = append(table.ColumnDefinitions, metav1.TableColumnDefinition{Name: c.name, Type: "string"})
			row.Cells = append(row.Cells, cmp.Or(c.value, "<none>"))
		}
		table.ColumnDefinitions[0].Format, table.Rows = "name", append(table.Rows, row)
	}
	return table
}

func ready(some, all int32) column { return column{"Ready", fmt.Sprintf("%d/%d", some, all)} }

func phase(o kind.Object, shown string) column {
	if kind.Terminating(o) {
		shown = "Terminating"
	}
	return column{"Status", shown}
}

func columnsOf(o kind.Object) []column {
	switch o := o.(type) {
	case *corev1.Pod:
		return podColumns(o)
	case *corev1.PersistentVolumeClaim:
		return []column{phase(o, string(o.Status.Phase)), {"Volume", o.Spec.VolumeName}, {"Capacity", o.Status.Capacity.Storage().String()}}
	case *corev1.PersistentVolume:
		claim := cmp.Or(o.Spec.ClaimRef, &corev1.ObjectReference{})
		return []column{{"Capacity", o.Spec.Capacity.Storage().String()}, phase(o, string(o.Status.Phase)), {"Claim", strings.Trim(claim.Namespace+"/"+claim.Name, "/")}}
	case *corev1.Namespace:
		return []column{phase(o, string(o.Status.Phase))}
	case *corev1.Service:
		var ports, addresses []string
		for _, port := range o.Spec.Ports {
			ports = append(ports, fmt.Sprintf("%d/%s", port.Port, port.Protocol))
		}
		for _, ingress := range o.Status.LoadBalancer.Ingress {
			addresses = append(addresses, ingress.IP)
		}
		return []column{{"Type", string(o.Spec.Type)}, {"Cluster-IP", o.Spec.ClusterIP}, {"External-IP", strings.Join(addresses, ",")}, {"Port(s)", strings.Join(ports, ",")}}
	case *appsv1.StatefulSet:
		return []column{ready(o.Status.ReadyReplicas, *o.Spec.Replicas)}
	case *appsv1.Deployment:
		return []column{ready(o.Status.ReadyReplicas, *o.Spec.Replicas)}
	case *appsv1.ReplicaSet:
		return []column{ready(o.Status.ReadyReplicas, *o.Spec.Replicas)}
	case *appsv1.DaemonSet:
		return []column{ready(o.Status.NumberReady, o.Status.DesiredNumberScheduled)}
	}
	return nil
}

func podColumns(pod *corev1.Pod) []column {
	var up, restarts int32
	shown := string(pod.Status.Phase)
	for _, status := range pod.Status.ContainerStatuses {
		if restarts += status.RestartCount; status.Ready {
			up++
		}
		if status.State.Waiting != nil {
			shown = status.State.Waiting.Reason
		}
	}
	return []column{ready(up, int32(len(pod.Spec.Containers))), phase(pod, shown), {"Restarts", strconv.Itoa(int(restarts))}}
}
