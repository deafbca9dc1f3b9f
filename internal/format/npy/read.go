package npy

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	npyio "codeberg.org/sbinet/npyio/npy"
)

// Magic is how a .npy file starts.
const Magic = "\x93NUMPY"

// An Array says how elements are stored. Its shape is only what a header claims.
type Array struct {
	Shape   []int
	Fortran bool // the first index varies fastest
	Kind    byte // f, i or u for numbers, b for booleans, U or S for text
	Size    int  // of an element, in bytes
	Order   binary.ByteOrder
}

var (
	errHeader = errors.New("the .npy header is damaged or cut short")

	// elementType matches a quoted type such as '<f4': the byte order, the kind and the size.
	elementType = regexp.MustCompile(`^'([<>|=]?)(b1|f[248]|[iu][1248]|[US][1-9]\d{0,3})'$`)
)

// ReadHeader reads up to the first element, and returns how many bytes that took.
func ReadHeader(r io.Reader) (a Array, length int64, err error) {
	defer func() {
		if recover() != nil { // npyio slices a malformed header out of range
			err = errHeader
		}
	}()
	// npyio allocates the length that a header claims. From version 2 on, that has four bytes, of which the last two must be 0.
	lead := make([]byte, 12)
	if _, err := io.ReadFull(r, lead); err != nil || lead[6] > 1 && lead[10]|lead[11] != 0 {
		return a, 0, errHeader
	}
	if lead[6] == 3 {
		lead[6] = 2 // version 3, which npyio refuses, only adds UTF-8 in the names of records' fields
	}
	rest := &io.LimitedReader{R: io.MultiReader(bytes.NewReader(lead), r), N: math.MaxInt64}
	reader, err := npyio.NewReader(rest)
	if err != nil || slices.ContainsFunc(reader.Header.Descr.Shape, func(side int) bool { return side < 0 }) {
		return a, 0, errHeader
	}
	header := reader.Header.Descr
	parts := elementType.FindStringSubmatch(header.Type)
	if parts == nil {
		return a, 0, fmt.Errorf("its type is %.20s; save it with astype(float), astype(int) or astype(str)", strings.Trim(header.Type, "'"))
	}
	a = Array{Shape: header.Shape, Fortran: header.Fortran, Kind: parts[2][0], Order: binary.LittleEndian}
	a.Size, _ = strconv.Atoi(parts[2][1:])
	if a.Kind == 'U' { // its size counts characters of UTF-32
		a.Size *= 4
	}
	if parts[1] == ">" {
		a.Order = binary.BigEndian
	}
	return a, math.MaxInt64 - rest.N, nil
}

// Bytes returns the size of all the elements, which may not fit in an int.
func (a Array) Bytes() float64 {
	if slices.Contains(a.Shape, 0) {
		return 0
	}
	size := float64(a.Size)
	for _, side := range a.Shape {
		size *= float64(side)
	}
	return size
}

// ShapeText writes the shape much as NumPy does.
func (a Array) ShapeText() string {
	return "(" + strings.ReplaceAll(strings.Trim(fmt.Sprint(a.Shape), "[]"), " ", ", ") + ")"
}

// IsText reports whether elements are read by Text, and not by Number.
func (a Array) IsText() bool { return a.Kind == 'U' || a.Kind == 'S' }

// Text decodes the element that b starts with.
func (a Array) Text(b []byte) string {
	if a.Kind == 'S' {
		return strings.ToValidUTF8(strings.TrimRight(string(b[:a.Size]), "\x00"), "\ufffd")
	}
	letters := make([]rune, a.Size/4)
	for i := range letters {
		letters[i] = rune(a.Order.Uint32(b[4*i:]))
	}
	return strings.TrimRight(string(letters), "\x00")
}

// Number decodes the element that b starts with. The error, which goes on from the
// element's name, is for one that is not finite or that a float64 would round.
func (a *Array) Number(b []byte) (float64, error) {
	x := a.decode(b)
	switch {
	case math.Abs(x) < 1<<53 || a.Kind == 'f' && math.Abs(x) <= math.MaxFloat64:
		return x, nil
	case a.Kind == 'f':
		return x, fmt.Errorf("is %v", x)
	}
	return x, errors.New("is 2⁵³ or more in size, and would be rounded")
}

func (a *Array) decode(b []byte) float64 {
	var bits uint64
	switch a.Size {
	case 1:
		bits = uint64(b[0])
	case 2:
		bits = uint64(a.Order.Uint16(b))
	case 4:
		bits = uint64(a.Order.Uint32(b))
	default:
		bits = a.Order.Uint64(b)
	}
	switch spare := 64 - 8*a.Size; {
	case a.Kind == 'i':
		return float64(int64(bits<<spare) >> spare)
	case a.Kind != 'f':
		return float64(bits)
	case a.Size == 2:
		return float64(Half(uint16(bits)))
	case a.Size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// Half reads IEEE 754's binary16: a sign, five bits of exponent and ten of fraction.
// npyio's float16 is not used, since it misreads subnormal numbers.
func Half(bits uint16) float32 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	var size float64
	switch {
	case exponent == 0:
		size = math.Ldexp(fraction, -24)
	case exponent < 31:
		size = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		size = math.Inf(1)
	default:
		size = math.NaN()
	}
	return float32(math.Copysign(size, 0.5-float64(bits>>15)))
}
