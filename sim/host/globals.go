package host

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// hosts finds a host by its bubble, for the handlers and loggers that Kubernetes' libraries keep at package level.
var hosts sync.Map

func adopt(h *Host) {
	Prepare()
	hosts.Store(h.bubble, h)
}

func disown(h *Host) { hosts.CompareAndDelete(h.bubble, h) }

// currentHost returns the host of the calling goroutine, or nil.
func currentHost() *Host {
	found, _ := hosts.Load(currentBubble())
	h, _ := found.(*Host)
	return h
}

// Prepare takes over the global loggers and handlers of Kubernetes' libraries, once. Outside a host they
// go on much as before. controller-runtime keeps the first logger that it is given, so call this before starting envtest.
var Prepare = sync.OnceFunc(func() {
	addBallast()
	guardResolver()
	klog.SetLogger(newLogger(nil))
	catchExits()
	ctrllog.SetLogger(newLogger(nil))
	// The standard handlers include one that remembers a real time, and would sleep for decades in a bubble.
	utilruntime.ErrorHandlers = []utilruntime.ErrorHandler{func(ctx context.Context, err error, message string, keysAndValues ...any) {
		klog.FromContext(ctx).Error(err, message, keysAndValues...)
	}}
	utilruntime.PanicHandlers = slices.Insert(utilruntime.PanicHandlers, 0, onPanic)
})

func onPanic(ctx context.Context, value any) {
	h := currentHost()
	if h == nil {
		return
	}
	// controller-runtime calls the handlers and carries on. HandleCrash calls them and then ends the process.
	stack := string(debug.Stack())
	fatal := strings.Contains(stack, "util/runtime.handleCrash")
	p, _ := ctx.Value(processKey{}).(*process)
	p = cmp.Or(p, currentProcess())
	if h.panicked(p, fmt.Sprint(value), stack, fatal); fatal {
		runtime.Goexit()
	}
}
