package memory

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	firstNodePort = 30000
	nodePorts     = 2768
	clusterIPs    = 1<<16 - 2
)

// addresses knows which cluster IPs and node ports stored Services hold.
type addresses struct{ taken map[string]bool }

func held(o kind.Object) []string {
	s, ok := o.(*corev1.Service)
	if !ok || s == nil {
		return nil
	}
	var list []string
	if s.Spec.ClusterIP != "" && s.Spec.ClusterIP != corev1.ClusterIPNone {
		list = append(list, s.Spec.ClusterIP)
	}
	for _, port := range s.Spec.Ports {
		if port.NodePort != 0 {
			list = append(list, strconv.Itoa(int(port.NodePort)))
		}
	}
	return list
}

func (a addresses) move(old, current kind.Object) {
	for _, address := range held(old) {
		delete(a.taken, address)
	}
	for _, address := range held(current) {
		a.taken[address] = true
	}
}

// allocate chooses the addresses that a Service lacks. They are taken only when it is stored.
func (a addresses) allocate(r *sim.Rand, s, old *corev1.Service) error {
	for _, address := range held(s) {
		if a.taken[address] && !slices.Contains(held(old), address) {
			return invalid(kind.Service, s.Name, field.ErrorList{field.Invalid(specPath, address, "the address is already allocated")})
		}
	}
	if !hasClusterIP(s) {
		return nil
	}
	if s.Spec.ClusterIP == "" {
		ip := func(n int) string { return fmt.Sprintf("10.152.%d.%d", (n+1)>>8, (n+1)&0xff) }
		n, err := a.free(r, s, clusterIPs, ip)
		if err != nil {
			return err
		}
		s.Spec.ClusterIP = ip(n)
	}
	s.Spec.ClusterIPs = []string{s.Spec.ClusterIP}
	if old != nil {
		orDefault(&s.Spec.IPFamilyPolicy, old.Spec.IPFamilyPolicy)
	}
	// A headless Service with no selector takes no address, and so is given every family.
	anyFamily := s.Spec.ClusterIP == corev1.ClusterIPNone && len(s.Spec.Selector) == 0
	if anyFamily {
		orNew(&s.Spec.IPFamilyPolicy, corev1.IPFamilyPolicyRequireDualStack)
	}
	orNew(&s.Spec.IPFamilyPolicy, corev1.IPFamilyPolicySingleStack)
	s.Spec.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol}
	if *s.Spec.IPFamilyPolicy == corev1.IPFamilyPolicyRequireDualStack {
		if !anyFamily {
			return invalid(kind.Service, s.Name, field.ErrorList{field.Invalid(specPath.Child("ipFamilyPolicy"), *s.Spec.IPFamilyPolicy, "this cluster is not configured for dual-stack services")})
		}
		s.Spec.IPFamilies = append(s.Spec.IPFamilies, corev1.IPv6Protocol)
	}
	for i := range s.Spec.Ports {
		if s.Spec.Ports[i].NodePort == 0 && wantsNodePorts(s) {
			n, err := a.free(r, s, nodePorts, func(n int) string { return strconv.Itoa(firstNodePort + n) })
			if err != nil {
				return err
			}
			s.Spec.Ports[i].NodePort = int32(firstNodePort + n)
		}
	}
	return nil
}

// free returns the number of an unused address in a range.
func (a addresses) free(r *sim.Rand, s *corev1.Service, size int, address func(int) string) (int, error) {
	start, own := r.IntN(size), held(s)
	for i := range size {
		if n := (start + i) % size; !a.taken[address(n)] && !slices.Contains(own, address(n)) {
			return n, nil
		}
	}
	return 0, apierrors.NewInternalError(errors.New("failed to allocate an address: range is full"))
}
