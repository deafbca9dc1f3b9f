package limit

import (
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"unsafe"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/gengap/gengap/internal/fault"
)

// Headroom multiplies an estimate of live memory, to allow for garbage that is not yet collected.
const Headroom = 1.25

// A ceiling is one of the limits on a process's memory.
type ceiling struct {
	bytes  float64 // that Go's heap may grow to
	source string  // completes "… GB are left"
}

// machineCeilings are those that do not change while the process runs. The memory that
// other processes hold is not subtracted, so a refusal does not depend on the moment.
var machineCeilings = sync.OnceValue(func() (found []ceiling) {
	if bytes, err := memlimit.FromSystem(); err == nil {
		found = append(found, ceiling{float64(bytes), "in this machine"})
	}
	if bytes, err := memlimit.FromCgroup(); err == nil {
		found = append(found, ceiling{float64(bytes), "under the limit of this container or job"})
	}
	return found
})

// lowestCeiling returns an infinite ceiling if none is known.
func lowestCeiling() ceiling {
	lowest := ceiling{bytes: math.Inf(1)}
	for _, c := range append(processCeilings(), machineCeilings()...) {
		if c.bytes < lowest.bytes {
			lowest = c
		}
	}
	return lowest
}

func metric(name string) float64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}

// room returns the bytes that are left under a ceiling. Garbage counts as used until it is collected.
func (c ceiling) room() float64 {
	return max(0, c.bytes-metric("/memory/classes/heap/objects:bytes"))
}

// Room returns the bytes that the process can still have, or +Inf if no limit is known.
func Room() float64 { return lowestCeiling().room() }

// CheckMemory refuses a subject that needs more bytes than the process can still have: "the
// model needs about 32 GB of memory, and 7.9 GB are left in this machine". Go cannot recover
// from an allocation that fails, so this must come first. The error matches [fault.ErrInput].
func CheckMemory(subject string, bytes float64) error { return lowestCeiling().check(subject, bytes) }

func (c ceiling) check(subject string, bytes float64) error {
	if bytes <= c.room() {
		return nil
	}
	runtime.GC()
	if room := c.room(); !(bytes <= room) {
		return fault.Inputf("%s needs about %s of memory, and %s are left %s", subject, Size(bytes), Size(room), c.source)
	}
	return nil
}

// largeArray is the size in bytes from which an array takes longer to fill than the garbage takes to collect.
const largeArray = 12 << 20

// Reclaim returns garbage to the system, if a large array of so many bytes is about to be made. Go's
// collector would run only afterwards, and dead copies of a large network would double the process's peak.
// It does nothing in a program whose own pointers would take longer to follow than the array to fill.
func Reclaim(bytes int) {
	if bytes >= largeArray && float64(bytes) > metric("/gc/scan/heap:bytes") {
		debug.FreeOSMemory()
	}
}

// ReclaimGarbage is Reclaim once some tens of megabytes have been allocated since the last collection. Without
// it, the small leavings of a long run would pile up to the size of its data and activations.
func ReclaimGarbage() {
	if fresh := metric("/memory/classes/heap/objects:bytes") - metric("/gc/heap/live:bytes"); fresh >= 2*largeArray {
		Reclaim(int(fresh))
	}
}

// Make returns n zeros, after Reclaim.
func Make[T float32 | float64](n int) []T {
	Reclaim(n * int(unsafe.Sizeof(T(0))))
	return make([]T, n)
}

// CollectBelowCeiling has Go's collector keep the heap well below the process's limit on memory.
// By itself it lets as much garbage gather as there is live data. A lower $GOMEMLIMIT stays.
// The setting is the whole process's, so only a command should make it.
func CollectBelowCeiling() {
	const fraction = 0.7 // leaves room for what is allocated while a collection runs
	if soft := fraction * lowestCeiling().bytes; soft > 0 && soft < float64(debug.SetMemoryLimit(-1)) {
		debug.SetMemoryLimit(int64(soft))
	}
}

// Size writes a number of bytes in MB or GB.
func Size(bytes float64) string {
	if bytes < 999.5e6 {
		return fmt.Sprintf("%.3g MB", bytes/1e6)
	}
	return fmt.Sprintf("%.1f GB", bytes/1e9)
}
