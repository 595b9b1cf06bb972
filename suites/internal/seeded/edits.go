package seeded

import _ "embed"

// newestTested is the Go to fall back on.
const newestTested = "go1.27.3"

//go:embed runtime.go.txt
var runtimeAddition string

// edit replaces a pattern in one of Go's source files. It must match exactly as often as it says.
type edit struct {
	file, pattern, replacement string
	times                      int
}

// fixedHash takes a map's own seed out of its hashes. Its layout then follows from what was put into it.
func fixedHash(file string, times int) edit {
	return edit{"internal/runtime/maps/" + file, `, (it\.)?m\.seed([,)])`, `, 1$2`, times}
}

func relink(file, to string) edit {
	return edit{file, `(?m)^(//go:linkname runtime_rand runtime\.)rand$`, "${1}" + to, 1}
}

// releases holds the edits for each release of Go whose sources they were written against.
var releases = map[string][]edit{
	"go1.26": append([]edit{
		{"runtime/alg.go", `bootstrapRand\(\)`, "squallMix(uint64(i))", 2},
		fixedHash("runtime.go", 3), fixedHash("runtime_fast32.go", 4), fixedHash("runtime_fast64.go", 4), fixedHash("runtime_faststr.go", 4),
	}, sharedEdits...),
	"go1.27": append([]edit{
		{"internal/runtime/maps/runtime_alg.go", `bootstrapRand\(\)`, "(uint64(i+1) * 0x9e3779b97f4a7c15)", 2},
		fixedHash("runtime.go", 2), fixedHash("runtime_fast32.go", 6), fixedHash("runtime_fast64.go", 6), fixedHash("runtime_faststr.go", 6),
	}, sharedEdits...),
}

var sharedEdits = []edit{
	// Goroutines take turns.
	{"runtime/synctest.go", `type synctestBubble struct \{`, "$0 squall squallState;", 1},
	{"runtime/synctest.go", `gp\.waitreason\.isIdleInSynctest\(\)`, "bubble.squallIdles(gp.waitreason)", 2},
	{"runtime/proc.go", `(?s)(\nfunc ready\(.*?)(runqput\(mp\.p\.ptr\(\), gp, next\))`, "${1}if squallEndsTurn(gp.waitreason) && squallQueues(gp) { releasem(mp); return }; $2", 1},
	{"runtime/proc.go", `(?s)(\nfunc newproc\(.*?)(runqput\(pp, newg, true\))`, "${1}if squallQueues(newg) { return }; $2", 1},
	{"runtime/proc.go", `(?s)(\nfunc park_m\(gp \*g\) \{)(.*?\n)(\tif bubble != nil \{\n\t\tbubble\.decActive\(\)\n\t\}\n\n\tschedule)`, "$1 leaving := squallLeaving(gp);${2}leaving.handOver();$3", 1},
	{"runtime/proc.go", `\nfunc goexit0\(gp \*g\) \{`, "$0 squallOf(gp).handOver();", 1},
	{"runtime/sema.go", `(func internal_sync_nanotime\(\) int64 \{\n\treturn )nanotime`, "${1}squallNanotime", 1},

	// select, and timers that are due together.
	{"runtime/select.go", `cheaprandn\(`, "squallSelectN(", 1},
	{"runtime/time.go", `t\.rand = cheaprand\(\)`, "t.rand = squallTimerRank()", 1},

	// Maps.
	{"runtime/rand.go", `(func maps_rand\(\) uint64 \{\n\treturn )rand`, "${1}squallMapOrder", 1},
	fixedHash("map.go", 5), fixedHash("table.go", 4),
	{"internal/sync/hashtriemap.go", `ht\.seed = uintptr\(runtime_rand\(\)\)`, "ht.seed = 1", 1},

	// Random numbers.
	relink("math/rand/rand.go", "squallRand"), relink("math/rand/v2/rand.go", "squallRand"),
	{"crypto/internal/fips140/drbg/rand.go", `\nfunc Read\(b \[\]byte\) \{`, "$0 if testingReader == nil && squallRead(b) { return };", 1},
}

// additions are whole new files.
var additions = map[string]string{
	"runtime/squall.go": runtimeAddition,
	"crypto/internal/fips140/drbg/squall.go": `package drbg

import _ "unsafe" // for go:linkname

//go:linkname squallRead runtime.squallRead
//go:noescape
func squallRead(b []byte) bool
`,
}
