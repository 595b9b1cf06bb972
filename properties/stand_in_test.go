package properties_test

import (
	"bufio"
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/properties/report"
)

// call is something that a controller does. It returns what it got, or the error, as text.
type call func(ctx context.Context, config *rest.Config) (string, error)

// caller is a script whose controller makes the calls that the test gives it.
type caller struct {
	*properties.Script
	t      *testing.T
	next   atomic.Pointer[call]
	result atomic.Pointer[string]
}

func startCaller(t *testing.T, standIns ...properties.StandIn) *caller {
	c := &caller{t: t}
	c.Script = start(t, properties.Subject{
		Existing: properties.Files("testdata/web.yaml"), StandIns: standIns, Quiet: time.Minute,
		Start: func(ctx context.Context, config *rest.Config) error {
			for ; ctx.Err() == nil; time.Sleep(time.Second) {
				if next := c.next.Swap(nil); next != nil {
					text, err := (*next)(ctx, config)
					if err != nil {
						text += "error: " + err.Error()
					}
					c.result.Store(&text)
				}
			}
			return nil
		},
	})
	must(t, c.Settle())
	return c
}

// want makes a call, takes the steps while it is under way, and looks for a text in its result.
func (c *caller) want(text string, f call, steps ...string) {
	c.t.Helper()
	c.result.Store(nil)
	c.next.Store(&f)
	must(c.t, c.Do(append([]string{"wait 1100ms"}, steps...)...))
	for i := 0; i < 400 && c.result.Load() == nil; i++ {
		must(c.t, c.Do("wait 1s"))
	}
	if got := c.result.Load(); got == nil {
		c.t.Fatalf("want %q, but the call does not end", text)
	} else if !strings.Contains(*got, text) {
		c.t.Errorf("want %q in %q", text, *got)
	}
}

func (c *caller) pod(name string) *corev1.Pod {
	pod := &corev1.Pod{}
	must(c.t, c.Get(c.t.Context(), client.ObjectKey{Namespace: "default", Name: name}, pod))
	return pod
}

func getWith(httpClient *http.Client, url string) call {
	return func(context.Context, *rest.Config) (string, error) {
		response, err := httpClient.Get(url)
		if err != nil {
			return "", err
		}
		body, err := io.ReadAll(response.Body)
		return string(body), errors.Join(err, response.Body.Close())
	}
}

func get(url string) call { return getWith(http.DefaultClient, url) }

func viaAPI(request func(*kubernetes.Clientset) rest.ResponseWrapper) call {
	return func(ctx context.Context, config *rest.Config) (string, error) {
		body, err := request(kubernetes.NewForConfigOrDie(config)).DoRaw(ctx)
		return string(body), err
	}
}

func logs(pod string, options corev1.PodLogOptions) call {
	return viaAPI(func(c *kubernetes.Clientset) rest.ResponseWrapper {
		return c.CoreV1().Pods("default").GetLogs(pod, &options)
	})
}

func execute(protocol, pod, stdin string, args ...string) call {
	return func(ctx context.Context, config *rest.Config) (string, error) {
		options := &corev1.PodExecOptions{Command: args, Stdin: stdin != "", Stdout: true, Stderr: true}
		url := kubernetes.NewForConfigOrDie(config).CoreV1().RESTClient().Post().Namespace("default").Resource("pods").
			Name(pod).SubResource("exec").VersionedParams(options, scheme.ParameterCodec).URL()
		spdy, spdyErr := remotecommand.NewSPDYExecutor(config, http.MethodPost, url)
		socket, socketErr := remotecommand.NewWebSocketExecutor(config, http.MethodGet, url.String())
		fallback, err := remotecommand.NewFallbackExecutor(socket, spdy, httpstream.IsUpgradeFailure)
		if err := errors.Join(spdyErr, socketErr, err); err != nil {
			return "", err
		}
		var stdout, stderr bytes.Buffer
		streams := remotecommand.StreamOptions{Stdout: &stdout, Stderr: &stderr}
		if stdin != "" {
			streams.Stdin = strings.NewReader(stdin)
		}
		executors := map[string]remotecommand.Executor{"spdy": spdy, "websocket": socket, "fallback": fallback}
		err = executors[protocol].StreamWithContext(ctx, streams)
		return fmt.Sprintf("%s|%s|", &stdout, &stderr), err
	}
}

var greeter = properties.StandIn{Image: "nginx", HTTP: func(c *properties.Container, w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == "/slow" {
		<-r.Context().Done()
	}
	_, _ = fmt.Fprintf(w, "%s has %s", c.Pod().Name, r.URL.RequestURI())
}}

var shell = properties.StandIn{Container: "web", Exec: func(ctx context.Context, _ *properties.Container, c properties.Command) error {
	switch c.Args[0] {
	case "cat":
		_, err := io.Copy(c.Stdout, c.Stdin)
		return err
	case "fail":
		_, _ = io.WriteString(c.Stderr, "no")
		return properties.ExitCode(3)
	case "sleep":
		<-ctx.Done()
		return nil
	}
	return properties.ErrNoAnswer
}}

func TestHTTPReachesAPodByEachOfItsNames(t *testing.T) {
	c := startCaller(t, greeter)
	service := &corev1.Service{}
	must(t, c.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "front"}, service))
	address := c.pod("web-1").Status.PodIP
	for _, host := range []string{
		address, "web-1.web", "web-1.web.default", "web-1.web.default.svc", "WEB-1.web.default.svc.cluster.local.",
		strings.ReplaceAll(address, ".", "-") + ".default.pod.cluster.local",
	} {
		c.want("web-1 has /a?b", get("http://"+host+":8080/a?b"))
	}
	for _, host := range []string{service.Spec.ClusterIP, "front", "front.default.svc", "web:8080", "alias"} {
		c.want(" has /", get("http://"+host))
	}
	clone := http.DefaultTransport.(*http.Transport).Clone()
	clone.TLSClientConfig = &tls.Config{InsecureSkipVerify: true}
	c.want("web-0 has /", getWith(&http.Client{Transport: clone}, "https://web-0.web:8080"))
	c.want("web-0 has /x?y=z", viaAPI(func(c *kubernetes.Clientset) rest.ResponseWrapper {
		return c.CoreV1().Pods("default").ProxyGet("", "web-0", "", "x", map[string]string{"y": "z"})
	}))
	viaService := viaAPI(func(c *kubernetes.Clientset) rest.ResponseWrapper {
		return c.CoreV1().Services("default").ProxyGet("", "front", "80", "x", nil)
	})
	c.want(" has /x", viaService)
	c.want("lookup web-2.web on 10.96.0.10:53: no such host", get("http://web-2.web:8080"))
	c.want(":81: i/o timeout", get("http://front:81"))

	must(t, c.Do("kubectl scale statefulset web --replicas 0", "settle"))
	c.want(service.Spec.ClusterIP+":80: connect: connection refused", get("http://front"))
	c.want("no route to host", get("http://"+address+":8080"))
	c.want("no endpoints available for service", viaService)
}

func TestFaultsReachAStandIn(t *testing.T) {
	c := startCaller(t, greeter, shell)
	at := func(pod string) string { return "http://" + c.pod(pod).Status.PodIP + ":8080" }
	c.want("connection reset by peer", get(at("web-0")+"/slow"), "fault crash-loop web 2m")
	must(t, c.Do("wait 20s"))
	c.want("connect: connection refused", get(at("web-0")))
	c.want("no such host", get("http://web-0.web:8080"))
	c.want(`unable to upgrade connection: container not found ("web")`, execute("spdy", "web-0", "", "cat"))
	c.want(`container not found ("web")`, execute("websocket", "web-0", "", "cat"))
	must(t, c.Settle())
	must(t, c.Do("fault crash-loop web 2m --hang"))
	c.want("context deadline exceeded", getWith(&http.Client{Timeout: 5 * time.Second}, at("web-0")))
	must(t, c.Settle())
	c.want("exit code 137", execute("spdy", "web-0", "", "sleep"), "kubectl delete pod web-0")
	must(t, c.Settle())

	lose := "fault node-loss " + c.pod("web-0").Spec.NodeName + " --deleted-after 30m"
	c.want("read: connection timed out", get(at("web-0")+"/slow"), lose)
	c.want(":8080: i/o timeout", get(at("web-0")))
	c.want(":10250: i/o timeout", execute("spdy", "web-0", "", "cat"))
	for range 5 {
		c.want("web-1 has /", get("http://front"))
	}
}

func TestEachExecutorRunsACommand(t *testing.T) {
	c := startCaller(t, shell)
	long := strings.Repeat("0123456789", 20_000)
	for _, protocol := range []string{"spdy", "websocket", "fallback"} {
		c.want(long+"||", execute(protocol, "web-0", long, "cat"))
		c.want("|no|error: command terminated with exit code 3", execute(protocol, "web-0", "unread", "fail"))
		c.want(`pods "web-9" not found`, execute(protocol, "web-9", "", "cat"))
	}
	c.want("hi||", func(ctx context.Context, _ *rest.Config) (string, error) {
		return execute("fallback", "web-0", "hi", "cat")(ctx, ctrl.GetConfigOrDie())
	})
	c.want(`nothing answers the exec ls ... in the container "web"`, execute("spdy", "web-0", "", "ls", "-l"))
}

func TestAStandInRunsWithItsContainerAndKeepsItsState(t *testing.T) {
	count := func(c *properties.Container) string {
		return fmt.Sprintf("memory %d pod %d claim %d\n", properties.InMemory[atomic.Int32](c).Load(),
			properties.OnDisk[atomic.Int32](c, "/scratch/n").Load(), properties.OnDisk[atomic.Int32](c, "/data/n").Load())
	}
	var running atomic.Int32
	c := startCaller(t, properties.StandIn{
		Labels: map[string]string{"app": "web"},
		Logs:   func(c *properties.Container, _ *corev1.PodLogOptions) string { return "started\n" + count(c) },
		Run: func(ctx context.Context, c *properties.Container) error {
			running.Add(1)
			defer running.Add(-1)
			properties.InMemory[atomic.Int32](c).Add(1)
			properties.OnDisk[atomic.Int32](c, "/scratch/n").Add(1)
			if properties.OnDisk[atomic.Int32](c, "/data/n").Add(1) == 1 {
				return properties.ExitCode(7)
			}
			mark := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: c.Pod().Name}}
			_, err := kubernetes.NewForConfigOrDie(c.Config()).CoreV1().ConfigMaps("default").Create(ctx, mark, metav1.CreateOptions{})
			if client.IgnoreAlreadyExists(err) != nil {
				return err
			}
			<-ctx.Done()
			return nil
		},
	})
	must(t, c.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "web-1"}, &corev1.ConfigMap{}))
	if end := c.pod("web-0").Status.ContainerStatuses[0].LastTerminationState.Terminated; end == nil || end.ExitCode != 7 {
		t.Errorf("the first life ended with %v", end)
	}
	c.want("started\nmemory 1 pod 2 claim 2", logs("web-0", corev1.PodLogOptions{}))
	c.want("container other is not valid for pod web-0", logs("web-0", corev1.PodLogOptions{Container: "other"}))
	c.want("claim 2", logs("web-0", corev1.PodLogOptions{Follow: true}), "kubectl delete pod web-0")
	must(t, c.Settle())
	c.want(`previous terminated container \"web\" in pod \"web-0\" not found`, logs("web-0", corev1.PodLogOptions{Previous: true}))
	c.want("[memory 1]", func(ctx context.Context, config *rest.Config) (string, error) {
		text, err := logs("web-0", corev1.PodLogOptions{TailLines: new(int64(1)), LimitBytes: new(int64(8))})(ctx, config)
		return "[" + text + "]", err
	})
	if got := count(c.Container(c.pod("web-0"), "web")); got != "memory 1 pod 1 claim 3\n" {
		t.Errorf("a new pod has %s", got)
	}
	must(t, c.Do("kubectl scale statefulset web --replicas 1", "settle", "kubectl delete pvc data-web-1", "settle"))
	if running.Load() != 1 {
		t.Errorf("%d run in one pod", running.Load())
	}
	must(t, c.Do("kubectl scale statefulset web --replicas 2", "settle"))
	c.want("claim 2", logs("web-1", corev1.PodLogOptions{}))
}

func TestDialSpeaksAProtocolOfItsOwn(t *testing.T) {
	c := startCaller(t, properties.StandIn{Ports: []int{2181}, TCP: func(_ *properties.Container, conn net.Conn) {
		_, _ = io.Copy(conn, conn)
	}})
	echo := func(address string) call {
		return func(ctx context.Context, _ *rest.Config) (string, error) {
			began := time.Now()
			conn, err := properties.Dial(ctx, "tcp", address)
			if err != nil {
				return "", err
			}
			_, _ = io.WriteString(conn, "ruok\n")
			line, err := bufio.NewReader(conn).ReadString('\n')
			return fmt.Sprint(properties.ContainerOf(conn).Pod().Name, " ", time.Since(began) > 0, " ", line), errors.Join(err, conn.Close())
		}
	}
	c.want("web-1 true ruok", echo("web-1.web:2181"))
	c.want("connection refused", echo("web-1.web:2182"))
	c.want(`nothing answers on port 8080 of the container "web"`, echo("web-1.web:8080"))
	_, err := properties.Dial(t.Context(), "tcp", "web-1.web:2181")
	mustSay(t, err, "only the goroutines of a controller or a stand-in")
}

// queries counts those that get past Squall. None of them leaves the process.
var queries atomic.Int32

func init() {
	net.DefaultResolver.Dial = func(context.Context, string, string) (net.Conn, error) {
		queries.Add(1)
		return nil, errors.New("these tests have no DNS server")
	}
}

func TestAControllerReachesNothingOutsideTheCluster(t *testing.T) {
	var reached atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer server.Close()
	// This leaves a connection in the default transport's pool.
	_, err := get(server.URL)(t.Context(), nil)
	must(t, err)
	c := startCaller(t, properties.StandIn{Host: "api.squall.invalid", HTTP: func(_ *properties.Container, w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "outside")
	}})
	c.want("127.0.0.1 is outside the simulated cluster, and was not called", get(server.URL))
	c.want("outside", get("http://api.squall.invalid"))
	before := queries.Load()
	c.want("give that properties.Dial as its dialer", getWith(&http.Client{Transport: &http.Transport{}}, "http://api.squall.invalid"))
	if reached.Load() != 1 || queries.Load() != before {
		t.Errorf("the test's own server was reached %d times, and its resolver %d", reached.Load(), queries.Load()-before)
	}
}

// asker is a copier that first gets a URL.
func asker(t *testing.T, url string, standIns ...properties.StandIn) properties.Subject {
	s := copier(t, func(ctx context.Context, _ client.Client, _ *corev1.ConfigMap) (ctrl.Result, error) {
		_, err := get(url)(ctx, nil)
		return ctrl.Result{}, err
	})
	s.Existing, s.StandIns, s.Runs, s.Quiet = properties.Files("testdata/web.yaml"), standIns, 4, 0
	return s
}

func TestASearchTellsAGapFromABug(t *testing.T) {
	misspelt := greeter
	misspelt.Image = "ngnix"
	summary, err := properties.Explore(t, asker(t, "http://front", greeter, misspelt))
	must(t, err)
	if said := strings.Join(summary.Warnings, "\n"); !strings.Contains(said, "StandIns[1] matched no") || strings.Contains(said, "StandIns[0]") {
		t.Errorf("the warnings are: %s", said)
	}

	summary, err = properties.Explore(t, asker(t, "http://front"))
	if summary.Verdict != report.Inconclusive || len(summary.NotModelled) == 0 {
		t.Errorf("the verdict is %s, with %v", summary.Verdict, summary.NotModelled)
	}
	mustSay(t, err, "no bug of the controller", `nothing answers on port 8080 of the container "web"`)

	mustFind(t, asker(t, "http://frnt", greeter), "quiet-workers", "lookup frnt on 10.96.0.10:53: no such host")
}

func TestAMistakeInAStandInIsNoFinding(t *testing.T) {
	_, err := properties.Explore(t, asker(t, "http://front", properties.StandIn{Image: "nginx"}))
	mustSay(t, err, "StandIns[0]: it has none of")
	summary, err := properties.Explore(t, asker(t, "http://front", properties.StandIn{
		HTTP: func(*properties.Container, http.ResponseWriter, *http.Request) { panic("oops") },
	}))
	mustSay(t, err, `the stand-in for the container "web" panicked: oops`)
	if summary != nil {
		t.Errorf("the verdict is %s", summary.Verdict)
	}
}

func TestAnExecNeedsItsRight(t *testing.T) {
	role := filepath.Join(t.TempDir(), "role.yaml")
	must(t, os.WriteFile(role, []byte(`{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole",
"metadata": {"name": "manager"}, "rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]}`), 0o600))
	script := start(t, properties.Subject{
		Existing: properties.Files("testdata/web.yaml"), StandIns: []properties.StandIn{greeter, shell}, RBAC: []string{role},
		Start: func(ctx context.Context, config *rest.Config) error {
			time.Sleep(30 * time.Second)
			// A dial needs none.
			if _, err := get("http://front")(ctx, config); err == nil {
				_, _ = execute("spdy", "web-0", "", "cat")(ctx, config)
			}
			return nil
		},
	})
	mustSay(t, script.Settle(), "VIOLATION of rights-suffice", "pods/exec", "stand_in_test.go:")
}

func TestAStandInShowsTheCertificateThatItMounts(t *testing.T) {
	c := startCaller(t, greeter)
	key := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: []string{"front"}, NotAfter: time.Unix(2e9, 0)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	trusting := http.DefaultTransport.(*http.Transport).Clone()
	trusting.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
	trusting.TLSClientConfig.RootCAs.AppendCertsFromPEM(certificate)
	ask := getWith(&http.Client{Transport: trusting}, "https://front:80")
	c.want("failed to verify certificate", ask)
	must(t, c.Create(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: "tls", Namespace: "default"},
		Data:       map[string][]byte{"tls.crt": certificate, "tls.key": pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})},
	}))
	c.want(" has /", ask)
}
