package memory

import (
	"net/netip"
	"slices"

	storagev1 "k8s.io/api/storage/v1"

	"github.com/squall/squall/sim/internal/shared"
	"github.com/squall/squall/sim/kind"
)

const attributesProtection = "kubernetes.io/vac-protection"

// genericRules are those of a kind that has none of its own: it gets its defaults, and only its metadata is checked.
func genericRules(k *kind.Kind) *rules {
	t := typedRules[kind.Object]{defaults: defaultStoredKind}
	switch k.Kind {
	case "ReplicationController", "Ingress", "IngressClass", "NetworkPolicy", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
		"FlowSchema", "PriorityLevelConfiguration", "DeviceClass", "ResourceSlice":
		t.outdates = specChanged
	case "CSIDriver":
		t.admit = admitDriver
	case "VolumeAttributesClass":
		t.admit = protectAttributes
	case "Endpoints", "RuntimeClass":
		t.createsOnUpdate = true
	case "IPAddress":
		t.name = addressName
	case "CertificateSigningRequest":
		t.name = pathSegmentName
	}
	if k.Kind == "ReplicationController" {
		t.admit = dropGatedOfTemplate[kind.Object]
	}
	t.needsVersion = slices.Contains([]string{
		"RuntimeClass", "CSIDriver", "CSINode", "CSIStorageCapacity", "VolumeAttachment",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
	}, k.Kind)
	r := t.erase()
	r.sample = k.New()
	return r
}

// contentChanged is specChanged for a kind that keeps its fields at the top level.
func contentChanged(o, old kind.Object) bool {
	o = kind.ShallowCopy(o)
	copyPart(o, old, metadataPart)
	return !shared.Equivalent(o.(kind.Message), old.(kind.Message))
}

// admitDriver counts generations for a kind that is created with none.
func admitDriver(_ *Server, o, old kind.Object) error {
	o.(*storagev1.CSIDriver).Spec.NodeAllocatableUpdatePeriodSeconds = nil // Its gate is off.
	if old != nil && specChanged(o, old) {
		o.SetGeneration(old.GetGeneration() + 1)
	}
	return nil
}

func protectAttributes(_ *Server, class, old kind.Object) error {
	if old == nil {
		protect(class, attributesProtection)
	}
	return nil
}

func addressName(name string, _ bool) []string {
	if ip, err := netip.ParseAddr(name); err != nil || ip.String() != name {
		return []string{"must be an IP address in its canonical form"}
	}
	return nil
}
