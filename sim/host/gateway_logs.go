package host

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// followPeriod is how often a stand-in is asked for a log that is being followed.
const followPeriod = time.Second

func (g *gatewayCall) logs() error {
	options, err := g.logOptions()
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	var c *Container
	var kubelet string
	err = g.ask(kind.Pod, g.name, func(o kind.Object) (err error) {
		pod := o.(*corev1.Pod)
		options.Container, err = containerIn(pod, options.Container)
		if err != nil || pod.Spec.NodeName == "" {
			return err
		}
		kubelet = g.pods.downKubelet(pod)
		if kubelet != "" {
			return nil
		}
		c, err = g.pods.logged(pod, options)
		if err != nil {
			return g.unreachable("logs", err)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case kubelet != "":
		sleep(g.r.Context(), dialTimeout)
		address := fmt.Sprintf("https://%s/containerLogs/%s/%s/%s", kubelet, g.namespace, g.name, options.Container)
		return g.unreachable("logs", &url.Error{Op: "Get", URL: address, Err: fmt.Errorf("dial tcp %s: i/o timeout", kubelet)})
	case c == nil:
		g.w.WriteHeader(http.StatusNoContent) // The pod has no node yet.
		return nil
	}
	s := c.standInWith(func(s *StandIn) bool { return s.Logs != nil })
	if s == nil {
		return g.pods.gap("nothing answers for the logs of %s: give it a StandIn with Logs", c.describe())
	}
	g.from.publish(sim.Contact{Target: c.title(), Call: "logs of " + c.Name(), Outcome: "200 OK"})
	g.sendLogs(c, s, options)
	return nil
}

func (g *gatewayCall) logOptions() (*corev1.PodLogOptions, error) {
	query := g.r.URL.Query()
	var errs []error
	number := func(name string, least int64) *int64 {
		if !query.Has(name) {
			return nil
		}
		n, err := strconv.ParseInt(query.Get(name), 10, 64)
		if err != nil || n < least {
			errs = append(errs, fmt.Errorf("%s: Invalid value: %s: must be at least %d", name, query.Get(name), least))
		}
		return &n
	}
	o := &corev1.PodLogOptions{
		Container: query.Get("container"), Follow: g.flag("follow"), Previous: g.flag("previous"), Timestamps: g.flag("timestamps"),
		TailLines: number("tailLines", 0), LimitBytes: number("limitBytes", 1), SinceSeconds: number("sinceSeconds", 1),
	}
	if query.Has("sinceTime") {
		o.SinceTime = &metav1.Time{}
		errs = append(errs, o.SinceTime.UnmarshalQueryParameter(query.Get("sinceTime")))
	}
	return o, errors.Join(errs...)
}

// logged returns the life of a container whose log is asked for.
func (n *Pods) logged(pod *corev1.Pod, options *corev1.PodLogOptions) (*Container, error) {
	name := options.Container
	c, reason := n.lives[lifeKey{pod.UID, name}], "ContainerCreating"
	waits := false
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.Name == name && status.State.Waiting != nil {
			waits, reason = true, status.State.Waiting.Reason
		}
	}
	// For one that waits to be restarted, the last life is also the previous.
	if c != nil && options.Previous && (c.runs() || !waits) {
		c = c.before
	}
	switch {
	case c != nil:
		return c, nil
	case options.Previous:
		return nil, apierrors.NewBadRequest(fmt.Sprintf("previous terminated container %q in pod %q not found", name, pod.Name))
	}
	pulls := map[string]string{"ErrImagePull": "image can't be pulled", "ImagePullBackOff": "trying and failing to pull image"}
	return nil, apierrors.NewBadRequest(
		fmt.Sprintf("container %q in pod %q is waiting to start: %s", name, pod.Name, cmp.Or(pulls[reason], reason)))
}

func (g *gatewayCall) sendLogs(c *Container, s *StandIn, options *corev1.PodLogOptions) {
	g.w.Header().Set("Content-Type", "text/plain")
	left := ptr.Deref(options.LimitBytes, math.MaxInt64)
	for first, sent := true, 0; ; first = false {
		var text string
		last := !options.Follow || !c.runs()
		c.call(func() { text = s.Logs(c, options) })
		if first && options.TailLines != nil {
			lines := slices.Collect(strings.Lines(text))
			sent = len(strings.Join(lines[:max(0, int64(len(lines))-*options.TailLines)], ""))
		}
		// A client that has gone ends the request's context.
		n, _ := io.CopyN(g.w, strings.NewReader(text[min(sent, len(text)):]), left)
		sent, left = len(text), left-n
		_ = http.NewResponseController(g.w).Flush()
		if last || left == 0 || !sleep(g.r.Context(), followPeriod) {
			return
		}
	}
}
