package sim

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

const hexDigits = "0123456789abcdef"

// Rand is one stream of seeded choices.
type Rand struct{ source rand.PCG }

// DeriveSeed returns a seed that depends only on another seed and a name.
func DeriveSeed(seed uint64, name string) uint64 {
	h := mix(seed)
	for i := range len(name) {
		h = (h ^ uint64(name[i])) * 0x100000001b3
	}
	return mix(h)
}

// mix is the SplitMix64 finaliser: near inputs give unrelated outputs.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Rand returns the stream kept for one purpose. Streams are independent, so dropping a step from a
// scenario leaves the choices made for other purposes as they were.
func (w *World) Rand(purpose string) *Rand {
	r := w.streams[purpose]
	if r == nil {
		r = &Rand{}
		seed := DeriveSeed(w.seed, purpose)
		r.source.Seed(seed, mix(seed))
		w.streams[purpose] = r
	}
	return r
}

// IntN returns a number from 0 to n-1.
func (r *Rand) IntN(n int) int { return int(r.source.Uint64() % uint64(n)) }

// Percent returns true in p cases of a hundred.
func (r *Rand) Percent(p int) bool { return r.IntN(100) < p }

// Between returns a duration from low to high.
func (r *Rand) Between(low, high time.Duration) time.Duration {
	return low + time.Duration(r.source.Uint64()%uint64(high-low+1))
}

// Text returns n characters of an alphabet.
func (r *Rand) Text(alphabet string, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(text)
}

// Hex returns n hexadecimal digits.
func (r *Rand) Hex(n int) string { return r.Text(hexDigits, n) }

// UID returns a version 4 UUID.
func (r *Rand) UID() types.UID {
	a, b := r.source.Uint64(), r.source.Uint64()
	uid := []byte("00000000-0000-4000-8000-000000000000")
	putHex(uid[:8], a>>32)
	putHex(uid[9:13], a>>16)
	putHex(uid[15:18], a)
	putHex(uid[20:23], b>>52)
	putHex(uid[24:], b)
	return types.UID(uid)
}

// putHex fills digits with the low bits of n.
func putHex(digits []byte, n uint64) {
	for i := len(digits) - 1; i >= 0; i-- {
		digits[i], n = hexDigits[n&0xf], n>>4
	}
}

// ReorderMaps makes every later call of [MapOrder] take a fresh order, and call reordered.
func (w *World) ReorderMaps(reordered func()) { w.mapReordered = reordered }

// MapOrder returns a map's keys in the order in which the actor's range statement would meet them:
// a stable one until [World.ReorderMaps], and a fresh seeded one each time after it.
func MapOrder[M ~map[K]V, K cmp.Ordered, V any](a *Actor, m M) []K {
	keys := slices.Sorted(maps.Keys(m))
	if a.world.mapReordered != nil && len(keys) > 1 {
		r := a.world.Rand("map order/" + a.name)
		for i := len(keys) - 1; i > 0; i-- {
			j := r.IntN(i + 1)
			keys[i], keys[j] = keys[j], keys[i]
		}
		a.world.mapReordered()
	}
	return keys
}
