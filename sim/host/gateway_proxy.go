package host

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/squall/squall/sim/kind"
)

func (g *gatewayCall) proxy() (failure error) {
	scheme, name, port, valid := utilnet.SplitSchemeNamePort(g.name)
	if !valid {
		return apierrors.NewBadRequest(fmt.Sprintf("invalid %s request %q", strings.TrimSuffix(g.resource, "s"), g.name))
	}
	k, locate := kind.Pod, g.locatePod
	if g.resource == kind.Service.Resource {
		k, locate = kind.Service, g.locateService
	}
	var address string
	err := g.ask(k, name, func(o kind.Object) (err error) {
		address, err = locate(o, port)
		return err
	})
	if err != nil {
		return err
	}
	proxy := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			to := r.Out.URL
			to.Scheme, to.Host, to.Path, to.RawPath = cmp.Or(scheme, "http"), address, cmp.Or(g.rest, "/"), ""
		},
		Transport: &http.Transport{
			DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
				ctx, cancel := context.WithTimeout(ctx, dialTimeout)
				defer cancel()
				return g.from.dial(ctx, address)
			},
			// Nor does the real server check a pod's certificate.
			TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true,
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) {
			failure = apierrors.NewServiceUnavailable("error trying to reach service: " + err.Error())
		},
		ErrorLog: log.New(io.Discard, "", 0),
	}
	proxy.ServeHTTP(g.w, g.r)
	return failure
}

func (g *gatewayCall) locatePod(o kind.Object, port string) (string, error) {
	pod := o.(*corev1.Pod)
	if pod.Status.PodIP == "" {
		return "", g.unreachable("proxy", apierrors.NewBadRequest("address not allowed"))
	}
	for _, spec := range pod.Spec.Containers {
		if port == "" && len(spec.Ports) > 0 {
			port = strconv.Itoa(int(spec.Ports[0].ContainerPort))
		}
	}
	return net.JoinHostPort(pod.Status.PodIP, cmp.Or(port, "80")), nil
}

// locateService takes a port's number or its name.
func (g *gatewayCall) locateService(o kind.Object, port string) (string, error) {
	service := o.(*corev1.Service)
	if number, err := strconv.Atoi(port); err == nil {
		i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return int(p.Port) == number })
		if i < 0 {
			return "", apierrors.NewServiceUnavailable(fmt.Sprintf("no service port %d found for service %q", number, service.Name))
		}
		port = service.Spec.Ports[i].Name
	}
	targets := g.pods.router.Backends(service, port)
	if len(targets) == 0 {
		message := fmt.Sprintf("no endpoints available for service %q", g.name)
		return "", g.unreachable("proxy", apierrors.NewServiceUnavailable(message))
	}
	return targets[g.from.host.world.Rand("network/"+g.from.Name).IntN(len(targets))].String(), nil
}
