package torchfile

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"
)

// rebuild starts the name of each function that PyTorch calls to build a tensor.
const rebuild = "torch._utils._rebuild_"

const mostAxes = 8

// A storage is a flat array in the file, which tensors are views of.
type storage struct {
	key    string
	dtype  safetensors.DType
	read   bool  // its type is one that is read
	width  int64 // of an element, in bytes
	offset int   // in elements, if it is itself a view of another
}

var storageTypes = map[string]safetensors.DType{
	"Float": safetensors.F32, "Double": safetensors.F64, "Half": safetensors.F16, "BFloat16": safetensors.BF16, "Long": safetensors.I64,
	"Int": safetensors.I32, "Short": safetensors.I16, "Char": safetensors.I8, "Byte": safetensors.U8, "Bool": safetensors.BOOL,
}

// unreadWidths are those of the other types, which the older format must know to skip them.
var unreadWidths = map[string]int64{"Untyped": 1, "QInt8": 1, "QUInt8": 1, "QInt32": 4, "ComplexFloat": 8, "ComplexDouble": 16}

// storageOf reads an id: ("storage", type, key, device, size), to which the older format adds None or a view's (key, offset, size).
func storageOf(id any) (s storage, ok bool) {
	parts := itemsOf(id)
	if len(parts) < 5 || parts[0] != "storage" {
		return s, false
	}
	class, isClass := parts[1].(*object)
	if s.key, ok = parts[2].(string); !ok || !isClass {
		return s, false
	}
	name := strings.TrimSuffix(class.name[strings.LastIndexByte(class.name, '.')+1:], "Storage")
	s.width = unreadWidths[name]
	if s.dtype, s.read = storageTypes[name]; s.read {
		s.width = int64(s.dtype.Size())
	}
	if len(parts) > 5 && len(itemsOf(parts[5])) == 3 {
		s.offset, ok = countOf(itemsOf(parts[5])[1])
	}
	return s, ok
}

// A view has the element with index i at offset + Σ iₖ·strides[k] of its storage.
type view struct {
	name           string
	storage        storage
	offset         int
	shape, strides []int
}

func isTensor(value any) bool {
	o, ok := value.(*object)
	return ok && (strings.HasPrefix(o.name, rebuild) || strings.HasPrefix(o.name, "torch._tensor._rebuild_"))
}

// viewOf reads the call that would have built a tensor, as _rebuild_tensor_v2(storage, offset, shape, strides, …).
func viewOf(e entry) (v view, err error) {
	call := e.value.(*object)
	if strings.HasPrefix(call.name, rebuild+"parameter") && len(call.arguments) > 0 && isTensor(call.arguments[0]) {
		call = call.arguments[0].(*object)
	}
	unread := func() error {
		return fmt.Errorf("its tensor %.80q is not a plain array of real numbers, as when it is sparse, quantised, complex or float8; "+
			"save the weights as float32, float16 or bfloat16", e.key)
	}
	arguments := call.arguments
	if call.name != rebuild+"tensor" && call.name != rebuild+"tensor_v2" || len(arguments) > 6 && arguments[6] != nil { // the last says it is negated
		return v, unread()
	}
	v.name = e.key
	var sound [4]bool
	if len(arguments) >= len(sound) {
		v.storage, sound[0] = storageOf(arguments[0])
		v.offset, sound[1] = countOf(arguments[1])
		v.shape, sound[2] = countsOf(arguments[2])
		v.strides, sound[3] = countsOf(arguments[3])
	}
	if slices.Contains(sound[:], false) || len(v.shape) != len(v.strides) {
		return v, damaged("its tensor %.80q has no sound storage, shape or strides", e.key)
	}
	if !v.storage.read {
		return v, unread()
	}
	v.offset += v.storage.offset
	return v, nil
}

// countOf returns a number that is not negative, and is small enough to add to another.
func countOf(value any) (int, bool) {
	n, ok := value.(int)
	return n, ok && n >= 0 && n <= math.MaxInt/2
}

func countsOf(tuple any) (counts []int, ok bool) {
	items := itemsOf(tuple)
	if len(items) > mostAxes {
		return nil, false
	}
	for _, item := range items {
		n, ok := countOf(item)
		if !ok {
			return nil, false
		}
		counts = append(counts, n)
	}
	return counts, true
}

// bytes returns the size of the tensor. It is a float, as is reach, so that neither can overflow.
func (v view) bytes() float64 {
	size := float64(v.storage.width)
	for _, side := range v.shape {
		size *= float64(side)
	}
	return size
}

// reach returns the bytes that its storage must have.
func (v view) reach() float64 {
	if v.bytes() == 0 {
		return 0
	}
	last := float64(v.offset)
	for k, side := range v.shape {
		last += float64(side-1) * float64(v.strides[k])
	}
	return (last + 1) * float64(v.storage.width)
}

// gather returns the elements in row-major order. They are not copied if the storage has them so.
func (v view) gather(storage []byte) []byte {
	if v.bytes() == 0 {
		return nil
	}
	// The last axes, from the one numbered outer on, lie in one run of elements.
	outer, run, width := len(v.shape), 1, int(v.storage.width)
	for outer > 0 && (v.strides[outer-1] == run || v.shape[outer-1] == 1) {
		outer--
		run *= v.shape[outer]
	}
	if outer == 0 {
		return storage[v.offset*width:][:run*width]
	}
	elements := make([]byte, 0, int(v.bytes()))
	var walk func(axis, at int)
	walk = func(axis, at int) {
		if axis == outer {
			elements = append(elements, storage[at*width:][:run*width]...)
			return
		}
		for i := range v.shape[axis] {
			walk(axis+1, at+i*v.strides[axis])
		}
	}
	walk(0, v.offset)
	return elements
}
