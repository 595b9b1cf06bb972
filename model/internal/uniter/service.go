package uniter

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/internal/broker"
	"github.com/squall/squall/model/internal/state"
)

func (u *uniter) patchesServiceIn(hook state.HookKind) bool {
	patch := u.App.Charm.Hints.PatchService
	return patch != nil && slices.Contains(patch.Hooks, string(hook))
}

// patchService does what charms do to their own Service: a merge patch, which replaces the whole
// list of ports. It is not done while the Service is still to be made.
func (u *uniter) patchService(hint *charm.ServicePatch) (done bool, err error) {
	services := u.actor.Client().CoreV1().Services(broker.Namespace)
	service, err := services.Get(context.Background(), u.App.Name, metav1.GetOptions{})
	if err != nil || broker.OwnerIn(u.st, service) != u.App {
		return false, unlessOvertaken(err)
	}
	var patch struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
		Spec corev1.ServiceSpec `json:"spec"`
	}
	patch.Metadata.ResourceVersion, patch.Spec.Type = service.ResourceVersion, corev1.ServiceType(hint.Type)
	for _, port := range hint.Ports {
		patch.Spec.Ports = append(patch.Spec.Ports, corev1.ServicePort{Name: "charm-" + strconv.Itoa(int(port)), Port: port, TargetPort: intstr.FromInt32(port)})
	}
	data, err := json.Marshal(patch)
	if err == nil {
		_, err = services.Patch(context.Background(), u.App.Name, types.MergePatchType, data, metav1.PatchOptions{})
	}
	return err == nil, unlessOvertaken(err)
}

func unlessOvertaken(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
