package memory

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/internal/shared"
	"github.com/squall/squall/sim/kind"
)

const maxEndpoints = 1000

var endpointSliceRules = typedRules[*discoveryv1.EndpointSlice]{
	// Labels count because they say which Service the slice is for.
	outdates: func(o, old kind.Object) bool {
		a, b := o.(*discoveryv1.EndpointSlice), old.(*discoveryv1.EndpointSlice)
		return a.AddressType != b.AddressType || !shared.EqualLists(a.Endpoints, b.Endpoints) ||
			!shared.EqualLists(a.Ports, b.Ports) || !shared.EqualMaps(a.Labels, b.Labels)
	},
	defaults: func(slice *discoveryv1.EndpointSlice) {
		for i := range slice.Ports {
			orNew(&slice.Ports[i].Name, "")
			orNew(&slice.Ports[i].Protocol, corev1.ProtocolTCP)
		}
	},
	validate: func(slice, old *discoveryv1.EndpointSlice) field.ErrorList {
		var p problems
		path := field.NewPath("addressType")
		oneOf(&p, path, slice.AddressType, discoveryv1.AddressTypeFQDN, discoveryv1.AddressTypeIPv4, discoveryv1.AddressTypeIPv6)
		from, to := 0, len(slice.Endpoints)
		switch {
		case old == nil:
		case slice.AddressType != old.AddressType:
			p.add(apivalidation.ValidateImmutableField(slice.AddressType, old.AddressType, path)...)
		default:
			from, to = shared.Changed(old.Endpoints, slice.Endpoints) // The rest have passed.
		}
		if len(slice.Endpoints) > maxEndpoints {
			p.add(field.TooMany(field.NewPath("endpoints"), len(slice.Endpoints), maxEndpoints))
		}
		for i := from; i < to; i++ {
			p.endpoint(field.NewPath("endpoints").Index(i), &slice.Endpoints[i], slice.AddressType)
		}
		names := map[string]bool{}
		for i, port := range slice.Ports {
			at := field.NewPath("ports").Index(i)
			if p.unique(at.Child("name"), *port.Name, names); *port.Name != "" {
				p.format(at.Child("name"), *port.Name, isDNSLabel)
			}
			oneOf(&p, at.Child("protocol"), *port.Protocol, corev1.ProtocolSCTP, corev1.ProtocolTCP, corev1.ProtocolUDP)
		}
		return p.list()
	},
}

func (p *problems) endpoint(path *field.Path, e *discoveryv1.Endpoint, family discoveryv1.AddressType) {
	if len(e.Addresses) == 0 {
		p.add(field.Required(path.Child("addresses"), "must contain at least 1 address"))
	}
	for i, address := range e.Addresses {
		at := path.Child("addresses").Index(i)
		switch ip, err := netip.ParseAddr(address); {
		case family == discoveryv1.AddressTypeFQDN:
			p.add(validation.IsFullyQualifiedDomainName(at, address)...)
		case err != nil || ip.Is4() != (family == discoveryv1.AddressTypeIPv4):
			p.add(field.Invalid(at, address, "must be a valid "+string(family)+" address"))
		case ip.IsUnspecified() || ip.IsLoopback() || ip.IsLinkLocalUnicast() || ip.IsLinkLocalMulticast():
			p.add(field.Invalid(at, address, "may not be unspecified, loopback or link-local"))
		}
	}
	if e.Hostname != nil {
		p.format(path.Child("hostname"), *e.Hostname, isDNSLabel)
	}
	if e.NodeName != nil && *e.NodeName != "" {
		p.format(path.Child("nodeName"), *e.NodeName, isDNSSubdomain)
	}
}
