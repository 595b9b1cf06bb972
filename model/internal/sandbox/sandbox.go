// Package sandbox runs one hook of a real charm under bubblewrap. A hook is a function from files to files: all state
// lives in Go, and whatever else the hook asks is answered by a World.
//
// A Pool first imports the charm in a probe, to learn which modules are the same in every hook. It then keeps a zygote
// for each hash seed: an interpreter that has imported those modules, and that forks for each hook. The fork makes its
// own namespaces and an empty root, and hands Go that root and its sockets. The Python side is in runner/, and starts
// at zygote.py.
package sandbox

import (
	"errors"
	"syscall"
	"time"

	"github.com/squall/squall/model/internal/files"
)

// ErrUnavailable is wrapped by errors that mean that this machine cannot make a sandbox.
var ErrUnavailable = errors.New("cannot run a real charm here")

// HashSeeds is the number of values of PYTHONHASHSEED that a hook can run under.
const HashSeeds = 6

// Python is the interpreter and the packages that a charm runs with.
type Python struct {
	// Executable is the base interpreter, with symbolic links resolved.
	Executable string
	// Prefix is its sys.base_prefix.
	Prefix string
	// Packages are site-packages folders on the host.
	Packages []string
}

// Program is a charm's code.
type Program struct {
	// Source is the charm's folder. It may lack dispatch.
	Source *files.Node
	// Entry is the Python file to run, such as src/charm.py. If it is empty, a hook runs dispatch or hooks/NAME.
	Entry  string
	Python Python
}

// Hook is one run of the charm.
type Hook struct {
	// Dispatch is hooks/NAME or actions/NAME.
	Dispatch string
	// Shell, if set, is run by bash, or failing that by sh, in place of the charm, as by juju exec.
	Shell string
	// Env holds the JUJU_* variables and the like. The sandbox adds PATH, LANG, HOME, PYTHONPATH and a few more.
	Env map[string]string
	// CharmDir is the working directory.
	CharmDir                string
	Hostname, FQDN, Address string
	// Root holds the writable files of the charm container. Run updates it in place.
	Root *files.Node
	// Sockets are the paths of the Unix sockets that exist.
	Sockets []string
	// Tools are the names of the hook tools.
	Tools []string
	// HashSeed is from 0 to HashSeeds-1.
	HashSeed int
	// Salt is mixed into the hash of ops' Unit, Application and Relation.
	Salt uint64
	// Seed is for random, os.urandom, uuid, secrets and tempfile.
	Seed uint64
	Now  time.Time
}

// Command is a hook tool or another program that a hook starts.
type Command struct {
	Args  []string
	Stdin []byte
	// Files holds the content of the files that a tool's arguments name, as --file PATH or KEY#file=PATH.
	Files map[string][]byte
}

// Output is the result of a Command.
type Output struct {
	Stdout, Stderr string
	Code           int
}

// Target is what a hook connects to: a Unix socket if Socket is set, and otherwise Host and Port.
type Target struct {
	Socket string
	Host   string
	Port   int
	TLS    bool
}

// World answers a hook. Its methods are called one at a time on the goroutine that called Run. Their real time is not
// the hook's. If one panics, Run brings Hook.Root up to date and ends the hook's processes as the panic passes.
type World interface {
	Now() time.Time
	Sleep(d time.Duration)
	// Log gets the arguments of juju-log, without its name. The hook does not wait for it.
	Log(args []string)
	// Run is offered every hook tool, and every command that is started by subprocess.run or its like. A command that
	// is not handled is started in the sandbox.
	Run(c Command) (out Output, handled bool)
	// Unanswered reports a command that was not handled and is not in the sandbox. It exits 0 with no output.
	Unanswered(args []string)
	Resolve(name string) (address string, ok bool)
	Reverse(address string) (name string, ok bool)
	// Connect returns 0 if the target accepts a connection.
	Connect(t Target) syscall.Errno
	// Exchange gets all that was sent on a connection, when the client first reads. After the response the connection
	// is at its end, and what is sent later is dropped. If the request is not complete, the relay of a real socket
	// waits for more, and any other connection ends. An errno breaks the connection.
	Exchange(t Target, request []byte) (response []byte, complete bool, errno syscall.Errno)
}

// Exit is how a hook ended.
type Exit struct {
	Code           int
	Stdout, Stderr string
	// Traceback is that of an uncaught exception. The charm's files are relative to its folder, and packages are
	// under venv/.
	Traceback string
	// Limit says which of the Limits the hook passed, if any.
	Limit string
	// Refused is the read-only path whose write ended the hook, if any.
	Refused string
}
