package sandbox

import (
	"strings"
	"testing"
	"time"

	"github.com/squall/squall/model/internal/files"
)

func TestEachLimitHasItsMessage(t *testing.T) {
	pool := scriptPool(t, Limits{Memory: 256 << 20, Disk: 1 << 20, Output: 4 << 10})
	const disk, output = "1 MiB of disk", "4 KiB of output"
	cases := []struct{ name, script, want string }{
		{"memory", "bytearray(300 << 20)", "256 MiB of memory"},
		{"one file", "open('big', 'wb').write(bytes(2 << 20))", disk},
		{"many files", "for i in range(9): os.system('head -c 200000 /dev/zero >%d' % i)", disk},
		{"holes", "for i in range(9): open(str(i), 'wb').truncate(1 << 19)", disk},
		{"depth", "os.makedirs('d/' * 200)", disk},
		{"stdout", "while True: print('more')", output},
		{"stderr at the end", "sys.stderr.write('x' * 5000)", output},
		{"log", "while True: subprocess.run(['juju-log', 'more'])", output},
		{"calls", "import time\nwhile True: time.sleep(1)", "20000 hook tools, requests and sleeps"},
		{"processes", "os.system('for i in $(seq 300); do sleep 1000 & done; wait')", "256 processes and threads"},
		{"request", "subprocess.run(['relation-set'], input=bytes(18 << 20))", "17 MiB for one request"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			exit := run(t, pool, scripted(c.script), &fakeWorld{})
			if exit.Code == 0 || !strings.Contains(exit.Limit, c.want) || len(exit.Stdout+exit.Stderr) > 4<<10 {
				t.Errorf("code %d, limit %q, stderr %.300q", exit.Code, exit.Limit, exit.Stderr)
			}
		})
	}

	t.Run("files that do not fit", func(t *testing.T) {
		h := scripted("")
		big := files.NewFile(make([]byte, 2<<20))
		h.Root.Put("/data/big", big)
		exit := run(t, pool, h, &fakeWorld{})
		if !strings.Contains(exit.Limit, disk) || h.Root.Get("/data/big") != big {
			t.Errorf("got %+v, and the file is %v", exit, h.Root.Get("/data/big") == big)
		}
	})
}

func TestImportThatNeverEndsPassesTheTimeLimit(t *testing.T) {
	p := programOf(t, map[string]string{"src/charm.py": "import signal\nsignal.pause()\n"})
	exit := run(t, poolOf(t, p, Limits{Time: 100 * time.Millisecond}), newHook(), &fakeWorld{})
	if want := "the hook passed its limit of 100ms of real time"; exit.Code == 0 || exit.Limit != want {
		t.Errorf("got %+v", exit)
	}
}

func TestMalformedMessageFailsTheHook(t *testing.T) {
	pool := scriptPool(t, Limits{})
	for _, send := range []string{
		`os.write(world._fd, b"\0\0\0\2ab")`,
		`os.write(world._fd, b"\0\0\0\0")`,
		`world.tell("unknown")`,
		`world.tell("run", "", 5, "is-leader")`,
		`world.tell("run", "", 0)`,
		`world.tell("sleep", -1)`,
		`world.tell("connect", "/socket")`,
	} {
		w := &fakeWorld{}
		exit := run(t, pool, scripted("from _squall import world\n"+send), w)
		if exit.Code == 0 || !strings.Contains(exit.Stderr, "malformed") || len(w.commands) > 0 {
			t.Errorf("%s: got %+v", send, exit)
		}
	}
}
