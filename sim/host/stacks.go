package host

import (
	"context"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
)

const squall = "github.com/squall/squall/"

var (
	header       = regexp.MustCompile(`^goroutine \d+ [^\[]*\[([^\],(]+?)( \(durable\))?( \(nil chan\)| \(no cases\))?[,\]]`)
	bubbleNumber = regexp.MustCompile(`^[^\n]*synctest bubble (\d+)`)
	// noise is what differs between two runs that do the same: arguments, offsets and the numbers of goroutines.
	noise = regexp.MustCompile(`(?m)\([^()\n]*\)$| \+0x[0-9a-f]+$| in goroutine \d+$`)

	libraries = []string{"k8s.io/", "sigs.k8s.io/controller-runtime/", "golang.org/x/", "github.com/go-logr/", squall + "sim", squall + "properties"}
	// standardLibrary is the folder of Go's own sources. It is empty in a program that was built with -trimpath.
	standardLibrary = func() string {
		file, _ := runtime.FuncForPC(reflect.ValueOf(strings.Repeat).Pointer()).FileLine(reflect.ValueOf(strings.Repeat).Pointer())
		return strings.TrimSuffix(file, "strings/strings.go")
	}()
)

// isOwn reports whether a frame is in the program's own code, and not in a library that every controller uses.
func isOwn(function, file string) bool {
	first, _, _ := strings.Cut(file, "/")
	if strings.HasPrefix(file, standardLibrary) && (standardLibrary != "" || !strings.Contains(first, ".")) {
		return false
	}
	return strings.Contains(file, "_test.go") || !slices.ContainsFunc(libraries, func(prefix string) bool { return strings.HasPrefix(function, prefix) })
}

// goroutine is one entry of a stack dump.
type goroutine struct {
	text, state string
	durable     bool
	// number is its own, and parent that of the one that started it.
	number, parent string
}

func currentBubble() string {
	var start [96]byte
	return bubbleOf(string(start[:runtime.Stack(start[:], false)]))
}

func bubbleOf(stack string) string {
	if found := bubbleNumber.FindStringSubmatch(stack); found != nil {
		return found[1]
	}
	return ""
}

// goroutines returns those of the host's bubble, less the caller and synctest's own.
func (h *Host) goroutines() (all []goroutine) {
	var dump []byte
	for size := 1 << 20; len(dump) == cap(dump); size *= 2 {
		dump = make([]byte, size)
		dump = dump[:runtime.Stack(dump, true)]
	}
	for _, text := range strings.Split(string(dump), "\n\n")[1:] {
		if found := header.FindStringSubmatch(text); found != nil && bubbleOf(text) == h.bubble && !strings.Contains(text, "testing/synctest.") {
			_, frames, _ := strings.Cut(strings.TrimSpace(text), "\n")
			_, parent, _ := strings.Cut(frames, " in goroutine ")
			parent, _, _ = strings.Cut(parent, "\n")
			all = append(all, goroutine{
				number: strings.Fields(text)[1], parent: parent,
				text: "goroutine [" + found[1] + "]:\n" + noise.ReplaceAllString(frames, ""), state: found[1],
				durable: found[2]+found[3] != "",
			})
		}
	}
	return all
}

// ownFunction returns the innermost function of the program's own code that the goroutine is in, if any.
// A Start that only waits for a library to stop is not at fault itself.
func (g goroutine) ownFunction() string {
	function, _ := g.ownFrame()
	return function
}

func (g goroutine) ownFrame() (function, place string) {
	lines := strings.Split(g.text, "\n")
	for i := 1; i+1 < len(lines) && !strings.HasPrefix(lines[i], "created by "); i += 2 {
		if isOwn(lines[i], strings.TrimSpace(lines[i+1])) {
			return path.Base(lines[i]), strings.TrimSpace(lines[i+1])
		}
		if strings.Contains(lines[i], "controllerManager).") || strings.HasSuffix(lines[i], ").Shutdown") {
			break
		}
	}
	return "", ""
}

func (g goroutine) runs() bool { return g.state == "running" || g.state == "runnable" }

func (g goroutine) waitsForMutex() bool { return strings.Contains(g.state, "Mutex.") }

func (g goroutine) waitsForSystem() bool { return g.state == "IO wait" || g.state == "syscall" }

func (g goroutine) waitsOutside() bool { return !g.durable && g.state != "coroutine" }

func (g goroutine) waitsForCluster() bool {
	return strings.Contains(g.text, squall+"sim/internal/door.")
}

func (g goroutine) handlesAnEvent() bool {
	return strings.Contains(g.text, ").reconcileHandler\n") || strings.Contains(g.text, "cache.(*processorListener).run")
}

// trimPanic drops the frames of the handlers that caught a panic.
func trimPanic(stack string) string {
	if _, after, found := strings.Cut(stack, "\npanic("); found {
		stack = "panic(" + after
	}
	return noise.ReplaceAllString(stack, "")
}

func eachFrame(callers []uintptr, visit func(runtime.Frame) (more bool)) {
	frames := runtime.CallersFrames(callers)
	for more := len(callers) > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		more = visit(frame) && more
	}
}

// formatCallers begins at the program's own code, if that is there.
func formatCallers(callers []uintptr) (stack string) {
	reached := ownLine(callers) == ""
	eachFrame(callers, func(f runtime.Frame) bool {
		if reached = reached || isOwn(f.Function, f.File); reached {
			stack += fmt.Sprintf("%s\n\t%s:%d\n", f.Function, f.File, f.Line)
		}
		return true
	})
	return stack
}

// passesThrough reports whether the name of any calling function has a text in it.
func passesThrough(callers []uintptr, text string) (found bool) {
	eachFrame(callers, func(f runtime.Frame) bool {
		found = strings.Contains(f.Function, text)
		return !found
	})
	return found
}

func ownLine(callers []uintptr) (line string) {
	eachFrame(callers, func(f runtime.Frame) bool {
		if isOwn(f.Function, f.File) {
			line = fmt.Sprintf("%s:%d", path.Base(f.File), f.Line)
		}
		return line == ""
	})
	return line
}

type callersKey struct{}

// callersOf returns where a request was made: here, unless [withCallers] has noted another goroutine's place.
func callersOf(ctx context.Context) []uintptr {
	if callers, ok := ctx.Value(callersKey{}).([]uintptr); ok {
		return callers
	}
	callers := make([]uintptr, 48)
	return callers[:runtime.Callers(3, callers)]
}

func withCallers(ctx, of context.Context) context.Context {
	return context.WithValue(ctx, callersKey{}, callersOf(of))
}
