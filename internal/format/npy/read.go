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

const longestHeader = 1 << 16

var (
	errHeader = errors.New("the .npy header is damaged or cut short")

	descrField  = regexp.MustCompile(`['"]descr['"]:\s*['"](([<>|=]?)([A-Za-z])(\d{0,4})[^'"]*)['"]`)
	orderField  = regexp.MustCompile(`['"]fortran_order['"]:\s*(True|False)`)
	shapeField  = regexp.MustCompile(`['"]shape['"]:\s*\(([^)]*)\)`)
	numberTypes = []string{"b1", "f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"}
)

// ReadHeader reads up to the first element, and returns how many bytes that took. The header is a Python
// literal, which programs space and order in their own ways. npyio takes only NumPy's, and misreads the shape of some others.
func ReadHeader(r io.Reader) (a Array, length int64, err error) {
	lead := make([]byte, len(Magic)+6) // the version, and the text's length in two or four bytes
	if _, err := io.ReadFull(r, lead[:10]); err != nil || !bytes.HasPrefix(lead, []byte(Magic)) || lead[6] < 1 || lead[6] > 3 {
		return a, 0, errHeader
	}
	length = 10
	if lead[6] > 1 {
		length = 12
	}
	if _, err := io.ReadFull(r, lead[10:length]); err != nil || binary.LittleEndian.Uint32(lead[8:]) > longestHeader {
		return a, 0, errHeader
	}
	text := make([]byte, binary.LittleEndian.Uint32(lead[8:]))
	if _, err := io.ReadFull(r, text); err != nil {
		return a, 0, errHeader
	}
	a, err = parseHeader(string(text))
	return a, length + int64(len(text)), err
}

func parseHeader(text string) (a Array, err error) {
	descr, order, shape := descrField.FindStringSubmatch(text), orderField.FindStringSubmatch(text), shapeField.FindStringSubmatch(text)
	switch {
	case order == nil || shape == nil:
		return a, errHeader
	case descr == nil:
		return a, errors.New("arrays of records are not read; save a plain matrix of numbers")
	}
	a = Array{Fortran: order[1] == "True", Kind: descr[3][0], Order: binary.LittleEndian}
	a.Size, _ = strconv.Atoi(descr[4])
	if descr[2] == ">" {
		a.Order = binary.BigEndian
	}
	switch plain := descr[1] == descr[2]+descr[3]+descr[4]; {
	case a.Kind == 'O':
		return a, fmt.Errorf("its type is %.20s: Python objects, which only Python can read; save it with astype(float) or astype(str)", descr[1])
	case !plain || a.Size == 0 || !a.IsText() && !slices.Contains(numberTypes, descr[3]+descr[4]):
		return a, fmt.Errorf("its type is %.20s; save float32, float64 or integers", descr[1])
	case a.Kind == 'U':
		a.Size *= 4
	}
	for word := range strings.FieldsSeq(strings.NewReplacer(",", " ", "L", "").Replace(shape[1])) {
		side, err := strconv.Atoi(word)
		if err != nil || side < 0 {
			return a, errHeader
		}
		a.Shape = append(a.Shape, side)
	}
	return a, nil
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
