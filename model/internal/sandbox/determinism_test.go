package sandbox

import (
	"strings"
	"testing"
	"time"
)

func TestSeedsDecideEveryValue(t *testing.T) {
	pool := poolOf(t, programOf(t, map[string]string{
		"lib/ops/__init__.py": "",
		"lib/ops/model.py":    "class Unit:\n    def __init__(self, name):\n        self.name = name\n",
		"src/charm.py": `
import os, random, secrets, tempfile, time, uuid
from ops.model import Unit
if __name__ == "__main__":
    for value in (random.random(), random.Random().random(), random.SystemRandom().random(), os.urandom(8).hex(),
                  uuid.uuid4(), uuid.uuid1(), secrets.token_hex(), tempfile.mkdtemp()):
        print("seed", value)
    print("strings", *set("abcdefghijklmnop"))
    print("units", *(unit.name for unit in {Unit(name) for name in "abcdefghijklmnop"}))
    print("time", time.time(), time.monotonic())
`}), Limits{})
	linesOf := func(change func(*Hook)) []string {
		h := newHook()
		change(&h)
		return strings.Split(printed(t, pool, h, &fakeWorld{}), "\n")
	}
	first := linesOf(func(*Hook) {})
	for _, c := range []struct {
		name, differs string
		change        func(*Hook)
	}{
		{"another seed", "seed", func(h *Hook) { h.Seed = 1 << 63 }},
		{"another salt", "units", func(h *Hook) { h.Salt = 1 }},
		{"another hash seed", "strings units", func(h *Hook) { h.HashSeed = HashSeeds - 1 }},
		{"the same again", "", func(*Hook) {}},
		{"a new zygote", "", func(*Hook) { pool.Close() }},
	} {
		for i, line := range linesOf(c.change) {
			if want := strings.Contains(c.differs, strings.Fields(line)[0]); (line != first[i]) != want {
				t.Errorf("%s: got %q after %q", c.name, line, first[i])
			}
		}
	}
}

func TestThreadTakesNothingFromTheMainThreadsChance(t *testing.T) {
	const draw = "print(os.urandom(8).hex())"
	const thread = "import threading\nt = threading.Thread(target=os.urandom, args=[4])\nt.start()\nt.join()\n"
	pool := scriptPool(t, Limits{})
	alone := printed(t, pool, scripted(draw), &fakeWorld{})
	expect(t, "after a thread", printed(t, pool, scripted(thread+draw), &fakeWorld{}), alone)
}

func TestTimeIsTheWorlds(t *testing.T) {
	const script = `
import asyncio, datetime, threading, time
from datetime import date
def show():
    print(time.strftime("%H:%M:%S"), end=" ")
print(datetime.datetime.now().replace(microsecond=0), date.today(), type(datetime.datetime.utcnow()).__name__)
time.sleep(3600); show()
threading.Event().wait(3600); show()
asyncio.run(asyncio.sleep(3600.01)); show()
def spin():
    end = time.monotonic() + 60
    while time.monotonic() < end:
        pass
spinner = threading.Thread(target=spin)
spinner.start(); spinner.join(); show()
spin(); show()`
	w := &fakeWorld{}
	got := printed(t, scriptPool(t, Limits{}), scripted(script), w)
	if want := "2031-03-04 05:06:07 2031-03-04 datetime\n06:06:07 07:06:07 08:06:07 08:06:07 08:07:07"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if w.slept.Round(time.Second) != 3*time.Hour {
		t.Errorf("slept %s", w.slept)
	}
}
