// Package window keeps the latest iterates of a run, and gives the distances
// between them within bounded memory.
package window

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/files/atomicfile"
)

// A Ring keeps the latest vectors of one width, one for each step: in memory, in a
// file, or on a device. Any number of goroutines may read one of the first two
// while none changes it.
type Ring struct {
	width, capacity int
	origin          int // the step that was put in slot 0 when the ring last started afresh
	count           int // the vectors put since then

	slots [][]float32
	pages pages    // which the slots lie in
	file  *os.File // nil unless the ring is in one

	device  backend.Accelerator // nil unless the ring is on one
	table   backend.Buffer[float32]
	fetched []float32 // on its way to the file
}

// NewRing returns a ring that takes memory as vectors arrive, and holds it until Close.
func NewRing(width, capacity, threads int) *Ring {
	return &Ring{width: width, capacity: capacity, pages: pages{threads: threads}}
}

// NewFileRing returns a ring in a scratch file, which replaces any file at path.
func NewFileRing(path string, width, capacity int) (*Ring, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, fmt.Errorf("making room for the window: %w", err)
	}
	return &Ring{width: width, capacity: capacity, file: file}, nil
}

// NewDeviceRing returns a ring whose vectors and distances stay on a device.
func NewDeviceRing(device backend.Accelerator, width, capacity int) (*Ring, error) {
	table, err := device.Floats(width * capacity)
	if err != nil {
		return nil, fmt.Errorf("making room for a window of %d: %w", capacity, err)
	}
	return &Ring{width: width, capacity: capacity, device: device, table: table}, nil
}

// Put copies v into the ring, which forgets its oldest vector if it is full.
// A step that does not follow the latest one makes it forget them all.
func (r *Ring) Put(step int, v []float32) error {
	slot, err := r.advance(step, len(v))
	switch {
	case err != nil:
		return err
	case r.device != nil:
		r.onDevice(slot).Write(v)
	case r.file != nil:
		if _, err := r.file.WriteAt(bytesOf(v), r.offset(slot, 0)); err != nil {
			r.count = 0 // the oldest vector may be half overwritten
			return fmt.Errorf("writing step %d to the window: %w", step, err)
		}
	default:
		return r.fill(step, slot, func(room []float32) { copy(room, v) })
	}
	return nil
}

// PutFrom is Put from a back end's buffer.
func (r *Ring) PutFrom(step int, v backend.Buffer[float32]) error {
	if r.file != nil {
		r.fetched = slices.Grow(r.fetched[:0], v.Len())[:v.Len()]
		v.Read(r.fetched)
		return r.Put(step, r.fetched)
	}
	slot, err := r.advance(step, v.Len())
	switch {
	case err != nil:
		return err
	case r.device == nil:
		return r.fill(step, slot, v.Read)
	}
	r.onDevice(slot).Copy(v)
	return nil
}

// fill calls write with a slot in memory, which it allocates if need be.
func (r *Ring) fill(step, slot int, write func(room []float32)) error {
	if slot == len(r.slots) {
		room, err := r.pages.take(r.width, r.capacity-slot)
		if err != nil {
			r.count = 0
			return fmt.Errorf("making room in memory for step %d of the window: %w", step, err)
		}
		r.slots = append(r.slots, room)
	}
	write(r.slots[slot])
	return nil
}

// advance makes a step the ring's latest, and returns its slot.
func (r *Ring) advance(step, width int) (slot int, err error) {
	if r.capacity < 1 {
		return 0, errors.New("the window is closed, or has no room")
	}
	if err := r.checkWidth(width); err != nil {
		return 0, err
	}
	if step != r.origin+r.count {
		r.origin, r.count = step, 0
	}
	r.count++
	return r.slot(step), nil
}

func (r *Ring) onDevice(slot int) backend.Buffer[float32] {
	return r.table.Slice(slot*r.width, (slot+1)*r.width)
}

// vectors returns the rows of the device's table that hold some steps.
func (r *Ring) vectors(steps []int) backend.Vectors {
	v := backend.Vectors{Table: r.table, Width: r.width}
	for _, step := range steps {
		v.Rows = append(v.Rows, uint32(r.slot(step)))
	}
	return v
}

// Holds reports whether first ≤ last, and the ring has every step between them.
func (r *Ring) Holds(first, last int) bool {
	next := r.origin + r.count
	return next-min(r.count, r.capacity) <= first && first <= last && last < next
}

// Get copies the vector of a step to dst.
func (r *Ring) Get(step int, dst []float32) error {
	if err := errors.Join(r.checkHolds(step, step), r.checkWidth(len(dst))); err != nil {
		return err
	}
	if r.device != nil {
		r.onDevice(r.slot(step)).Read(dst)
		return r.device.Err()
	}
	return r.read(step, 0, dst)
}

// Close lets go of the memory, or removes the file. A second call does nothing.
func (r *Ring) Close() error {
	file, pages := r.file, r.pages
	*r = Ring{}
	if file == nil {
		return pages.release()
	}
	return errors.Join(file.Close(), atomicfile.Remove(file.Name()))
}

// read fills dst from a step's vector, starting at column.
func (r *Ring) read(step, column int, dst []float32) error {
	if r.file == nil {
		copy(dst, r.slots[r.slot(step)][column:])
	} else if _, err := r.file.ReadAt(bytesOf(dst), r.offset(r.slot(step), column)); err != nil {
		return fmt.Errorf("reading step %d from the window in %s: %w", step, r.file.Name(), err)
	}
	return nil
}

func (r *Ring) slot(step int) int { return (step - r.origin) % r.capacity }

func (r *Ring) offset(slot, column int) int64 {
	return 4 * (int64(slot)*int64(r.width) + int64(column))
}

func (r *Ring) checkWidth(width int) error {
	if width != r.width {
		return fmt.Errorf("a vector of %d numbers does not fit a window of width %d", width, r.width)
	}
	return nil
}

func (r *Ring) checkHolds(first, last int) error {
	if !r.Holds(first, last) {
		return fmt.Errorf("the window does not hold steps %d to %d", first, last)
	}
	return nil
}

// bytesOf views v in this machine's byte order; the file never leaves it.
func bytesOf(v []float32) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(v))), 4*len(v))
}
