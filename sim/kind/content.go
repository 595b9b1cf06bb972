package kind

import (
	"bytes"
	"hash/fnv"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// Message is an API object or a part of one, such as a pod template.
type Message interface {
	Size() int
	MarshalToSizedBuffer([]byte) (int, error)
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Encode appends the form in which the API server would store m. Equal content gives equal bytes.
func Encode(to []byte, m Message) []byte { return encode(to, m, m.Size()) }

func encode(to []byte, m Message, size int) []byte {
	start := len(to)
	to = slices.Grow(to, size)[:start+size]
	if _, err := m.MarshalToSizedBuffer(to[start:]); err != nil {
		panic(err) // Generated marshallers fail only on a buffer of the wrong size.
	}
	return to
}

// Same reports whether a and b would be stored alike: a nil list and an empty one are the same.
func Same(a, b Message) bool {
	if shallowEqual(a, b) {
		return true
	}
	size := a.Size()
	if size != b.Size() {
		return false
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = encode(encode((*buffer)[:0], a, size), b, size)
	return bytes.Equal((*buffer)[:size], (*buffer)[size:])
}

// shallowEqual reports whether two structs are the same bit for bit, and so share all that they point to. Most
// parts of an object's next state are such copies.
func shallowEqual(a, b Message) bool {
	x, y := reflect.ValueOf(a), reflect.ValueOf(b)
	if x.Type() != y.Type() || x.Kind() != reflect.Pointer || x.IsNil() || y.IsNil() {
		return false
	}
	size := x.Type().Elem().Size()
	return bytes.Equal(unsafe.Slice((*byte)(x.UnsafePointer()), size), unsafe.Slice((*byte)(y.UnsafePointer()), size))
}

// Hash returns a short fingerprint of m's content.
func Hash(m Message) uint32 {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = Encode((*buffer)[:0], m)
	h := fnv.New32a()
	_, _ = h.Write(*buffer)
	return h.Sum32()
}

// ShallowCopy returns a copy whose own fields may be set, but whose maps, lists and pointers are still shared.
func ShallowCopy[T Object](o T) T {
	original := reflect.ValueOf(o).Elem()
	clone := reflect.New(original.Type())
	clone.Elem().Set(original)
	return clone.Interface().(T)
}
