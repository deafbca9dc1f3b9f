package replay

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/gengap/gengap/internal/engine/backend"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/run/window"
	"github.com/gengap/gengap/measures"
)

// maxWindow is far beyond any budget, and keeps sizes in bytes from overflowing.
const maxWindow = 1 << 24

func (r *Recorder) check(w measures.Window) error {
	switch {
	case w.Size < 1 || w.Size > maxWindow:
		return fault.Inputf("a window's size must lie between 1 and %d, not %d", maxWindow, w.Size)
	case w.Metric == measures.Error && r.Data.Classes() == 0:
		return fault.Inputf("the metric %q is for classification", w.Metric)
	case !slices.Contains([]measures.Metric{measures.Euclidean, measures.Loss, measures.Error}, w.Metric):
		return fault.Inputf("unknown metric %q", w.Metric)
	}
	return nil
}

// Canonical returns a window with its defaults filled in and its Rows as a plain count, so that equal windows compare equal.
func (r *Recorder) Canonical(w measures.Window) measures.Window {
	w.Rows = measures.Count(cmp.Or(w.Rows, measures.DefaultRows).Of(r.Data.Train().Len()))
	if w.Metric = cmp.Or(w.Metric, measures.Euclidean); w.Metric == measures.Euclidean {
		w.Rows = 0
	}
	return w
}

// track returns the track of a canonical window, adding it if it is new.
func (r *Recorder) track(w measures.Window) *track {
	width := int(w.Rows)
	if w.Metric == measures.Euclidean {
		width = r.Past.Training.Network.Params.Size()
	}
	for _, t := range r.tracks {
		if t.metric == w.Metric && t.width == width {
			return t
		}
	}
	t := &track{metric: w.Metric, width: width}
	if w.Metric != measures.Euclidean {
		t.rows = Sample(r.Data, w.Rows)
	}
	r.tracks = append(r.tracks, t)
	return t
}

// Reserve plans for windows, or says why they do not fit. extraDisk is room that
// the folder needs for other things.
func (r *Recorder) Reserve(needs []Need, extraDisk int64) error {
	for _, need := range needs {
		need.Window = r.Canonical(need.Window)
		if err := r.check(need.Window); err != nil {
			return err
		}
		t := r.track(need.Window)
		t.needs = append(t.needs, need)
		t.size = max(t.size, need.Size)
	}
	return r.place(extraDisk)
}

// place decides where each track is kept. Other processes may be using an accelerator's memory, so it
// allocates the tracks there at once. If that fails, it keeps all of them on the host.
func (r *Recorder) place(disk int64) error {
	var room int64
	if accelerator, ok := r.Device.(backend.Accelerator); ok {
		room = accelerator.Memory() / 2
	}
	if err := r.fit(room, disk); err != nil {
		return err
	}
	for _, t := range r.tracks {
		if t.home == onDevice && t.ring == nil && r.open(t) != nil {
			return cmp.Or(r.Device.Err(), r.Close(), r.fit(0, disk))
		}
	}
	return nil
}

// trackFor is like track, but also makes room for a window that was not reserved.
func (r *Recorder) trackFor(w measures.Window) (*track, error) {
	if err := r.check(w); err != nil {
		return nil, err
	}
	t := r.track(w)
	if t.size >= w.Size {
		return t, nil
	}
	former := t.size
	t.size = w.Size
	if err := errors.Join(r.Close(), r.place(0)); err != nil {
		t.size = former
		return nil, cmp.Or(r.Close(), r.place(0), err)
	}
	return t, nil
}

func (t *track) bytes() int64 { return 4 * int64(t.size) * int64(t.width) }

// distanceBytes returns the memory for every track's matrix of distances, and for the work of finding one of them.
func (r *Recorder) distanceBytes() int64 {
	var matrices, work int64
	for _, t := range r.tracks {
		matrix := 8 * int64(t.size) * int64(t.size)
		matrices += matrix
		work = max(work, window.Workspace(t.size, t.width)-matrix)
	}
	return matrices + work
}

// Resident returns the most bytes of the host's memory that the reserved windows take, with their distances.
func (r *Recorder) Resident() float64 {
	bytes := r.distanceBytes()
	for _, t := range r.tracks {
		if t.home == inMemory {
			bytes += 4 * int64(min(t.size, r.LastStep()+1)) * int64(t.width)
		}
	}
	return float64(bytes)
}

// fit puts tracks on the device while they fit in room bytes. Of the others it sends the largest to disk,
// until the rest and their distances are within the memory budget. disk is what the folder needs already.
func (r *Recorder) fit(room, disk int64) error {
	memory := r.distanceBytes()
	for _, t := range r.tracks {
		if room > 0 && t.bytes() <= room {
			t.home = onDevice
			room -= t.bytes()
		} else {
			t.home = inMemory
			memory += t.bytes()
		}
	}
	whole := memory
	for _, t := range slices.SortedStableFunc(slices.Values(r.tracks), func(a, b *track) int { return cmp.Compare(b.bytes(), a.bytes()) }) {
		if memory > r.Memory && t.home == inMemory {
			t.home = onDisk
			memory -= t.bytes()
			disk += t.bytes()
		}
	}
	const waysOut = "take a shorter window, or a larger memory budget (--memory)"
	switch free, known := r.Past.Folder.FreeSpace(); {
	case memory > r.Memory:
		return fault.Inputf("a window of %d needs %s of memory for its distances alone, and the budget is %s: %s",
			r.longest(), bytesText(memory), bytesText(r.Memory), waysOut)
	case disk > 0 && r.Past.Folder == "":
		return fault.Inputf("a window of %d needs %s, and the memory budget is %s: give the run a folder to spill to (--out), or %s",
			r.longest(), bytesText(whole), bytesText(r.Memory), waysOut)
	case disk > 0 && known && disk > free:
		return fault.Inputf("the trajectory needs %s in %s, where %s are free: choose another folder (--out), or %s",
			bytesText(disk), r.Past.Folder, bytesText(free), waysOut)
	}
	return nil
}

func (r *Recorder) open(t *track) (err error) {
	switch t.home {
	case inMemory:
		t.ring = window.NewRing(t.width, t.size, r.Threads)
	case onDisk:
		t.ring, err = window.NewFileRing(r.Past.Folder.Scratch(), t.width, t.size)
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) { // an export only reads the folder
			t.ring, err = window.NewFileRing(store.Folder(os.TempDir()).Scratch(), t.width, t.size)
		}
	case onDevice:
		t.ring, err = window.NewDeviceRing(r.Device.(backend.Accelerator), t.width, t.size)
	}
	return err
}

func bytesText(n int64) string {
	if n < 1e9 {
		return fmt.Sprintf("%.3g MB", float64(n)/1e6)
	}
	return fmt.Sprintf("%.1f GB", float64(n)/1e9)
}
