package envtest

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// controller-runtime's envtest could start these servers. But it defines the flag -kubeconfig in every program
// that links it, and a controller that defines its own then panics.

const (
	etcd      = "etcd"
	apiServer = "kube-apiserver"
	loopback  = "127.0.0.1"
	// startAttempts allows for a free port that someone else takes first.
	startAttempts = 3
)

// startAPIServer returns an administrator's access to a new server.
func startAPIServer(w *workspace) (*processes, *rest.Config, error) {
	certificate, key, err := newIdentity()
	if err != nil {
		return nil, nil, err
	}
	err = errors.Join(os.WriteFile(w.path("tls.crt"), certificate, 0o600), os.WriteFile(w.path("tls.key"), key, 0o600))
	if err != nil {
		return nil, nil, err
	}
	config := &rest.Config{
		TLSClientConfig: rest.TLSClientConfig{CAData: certificate, CertData: certificate, KeyData: key},
		QPS:             1000, Burst: 2000,
	}
	for attempt := 1; ; attempt++ {
		p := &processes{workspace: w}
		if err = p.startServers(config); err == nil {
			return p, config, nil
		}
		ended := p.failure() != nil
		p.stop()
		if !ended || attempt == startAttempts {
			return nil, nil, err
		}
	}
}

// startServers sets the config's Host.
func (p *processes) startServers(config *rest.Config) error {
	store, err := p.startEtcd()
	if err != nil {
		return err
	}
	port, err := freePort()
	if err != nil {
		return err
	}
	config.Host = "https://" + loopback + ":" + port + "/"
	certificate, key := p.path("tls.crt"), p.path("tls.key")
	err = p.start(apiServer,
		"--etcd-servers="+store, "--bind-address="+loopback, "--secure-port="+port,
		"--tls-cert-file="+certificate, "--tls-private-key-file="+key, "--client-ca-file="+certificate,
		"--service-account-issuer="+config.Host, "--service-account-key-file="+key, "--service-account-signing-key-file="+key,
		"--authorization-mode=RBAC", "--allow-privileged=true", "--service-cluster-ip-range=10.152.0.0/16",
		// Without the control plane, nothing would make a namespace's account or take a node's taint off.
		"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
	)
	if err != nil {
		return err
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return err
	}
	return p.awaitAnswers(client, config.Host+"healthz", config.Host+"api/v1/namespaces/default")
}

func (p *processes) startEtcd() (url string, err error) {
	port, err := freePort()
	if err != nil {
		return "", err
	}
	url = "http://" + loopback + ":" + port
	err = p.start(etcd, "--data-dir="+p.path("data-"+port), "--unsafe-no-fsync",
		"--listen-client-urls="+url, "--advertise-client-urls="+url, "--listen-peer-urls=http://"+loopback+":0")
	if err != nil {
		return "", err
	}
	return url, p.awaitAnswers(&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}, url+"/health")
}

func (p *processes) awaitAnswers(client *http.Client, urls ...string) error {
	const interval = 50 * time.Millisecond
	for _, url := range urls {
		err := wait.PollUntilContextTimeout(context.Background(), interval, startTimeout, false, func(ctx context.Context) (bool, error) {
			return answers(ctx, client, url), p.failure()
		})
		if wait.Interrupted(err) {
			return fmt.Errorf("%s did not answer within %s%s", url, startTimeout, p.lastWords())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func answers(ctx context.Context, client *http.Client, url string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return false
	}
	response, err := client.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return "", err
	}
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, errors.Join(err, listener.Close())
}

// newIdentity returns one self-signed certificate for the server, its administrator and their authority.
func newIdentity() (certificate, key []byte, err error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "admin", Organization: []string{"system:masters"}},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.ParseIP(loopback)},
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return nil, nil, err
	}
	certificate, certificateErr := cert.EncodeCertificates(&x509.Certificate{Raw: signed})
	key, keyErr := keyutil.MarshalPrivateKeyToPEM(private)
	return certificate, key, errors.Join(certificateErr, keyErr)
}
