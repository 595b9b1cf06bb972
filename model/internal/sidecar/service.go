package sidecar

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/sim/kind"
)

const (
	portPrefix = "juju-"
	// portsAnnotation holds the ports that were last put into the Service. So what someone else made of them stays.
	portsAnnotation = "app.juju.is/ports"
)

// placeholder is there because a Service needs a port.
var placeholder = corev1.ServicePort{Name: "placeholder", Port: 65535, TargetPort: intstr.FromInt32(65535)}

func (p *provisioner) service() *corev1.Service {
	return &corev1.Service{
		ObjectMeta: p.Meta(p.App.Name),
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeClusterIP, Selector: p.Selector(), Ports: []corev1.ServicePort{placeholder}},
	}
}

// openPorts puts the ports that units have opened into the Service, beside any that are not Juju's.
func (p *provisioner) openPorts() error {
	open := p.App.OpenPorts()
	wanted := strings.Join(open, ",")
	cached := p.Cached(kind.Service, p.App.Name)
	if cached == nil || kind.Terminating(cached) || cached.GetAnnotations()[portsAnnotation] == wanted || !p.App.Alive() {
		return nil
	}
	var patch struct {
		Metadata struct {
			Annotations map[string]*string `json:"annotations"`
		} `json:"metadata"`
		Spec corev1.ServiceSpec `json:"spec"`
	}
	patch.Metadata.Annotations = map[string]*string{portsAnnotation: nil}
	if wanted != "" {
		patch.Metadata.Annotations[portsAnnotation] = &wanted
	}
	patch.Spec.Ports = withOpenPorts(cached.(*corev1.Service).Spec.Ports, open)
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	return p.Patch(cached, types.MergePatchType, data)
}

func withOpenPorts(present []corev1.ServicePort, open []string) []corev1.ServicePort {
	ports := slices.DeleteFunc(slices.Clone(present), func(port corev1.ServicePort) bool {
		return port.Name == placeholder.Name || strings.HasPrefix(port.Name, portPrefix)
	})
	for _, text := range open {
		digits, protocol, _ := strings.Cut(text, "/")
		number, _ := strconv.ParseInt(digits, 10, 32) // open-port has checked it.
		port := corev1.ServicePort{
			Name: portPrefix + digits + "-" + protocol, Protocol: corev1.Protocol(strings.ToUpper(protocol)),
			Port: int32(number), TargetPort: intstr.FromInt32(int32(number)),
		}
		same := func(other corev1.ServicePort) bool { return other.Port == port.Port && other.Protocol == port.Protocol }
		if i := slices.IndexFunc(present, same); i >= 0 {
			port.NodePort = present[i].NodePort
		}
		if !slices.ContainsFunc(ports, same) {
			ports = append(ports, port)
		}
	}
	if len(ports) == 0 {
		return []corev1.ServicePort{placeholder}
	}
	return ports
}
