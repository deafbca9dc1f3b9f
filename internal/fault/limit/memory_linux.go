package limit

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// usableAddresses is the fraction of an address space that large arrays can be counted on to
// fill. Go never unmaps what it has freed, so the gaps between them count against ulimit too.
const usableAddresses = 0.7

// processCeilings returns those of ulimit. They count what the process has mapped, which is
// more than Go's heap: the program, the runtime's reservations and the rings of windows.
func processCeilings() (found []ceiling) {
	for _, l := range []struct {
		resource int
		flag     string
	}{{unix.RLIMIT_AS, "-v"}, {unix.RLIMIT_DATA, "-d"}} {
		var r unix.Rlimit
		if unix.Getrlimit(l.resource, &r) == nil && r.Cur != unix.RLIM_INFINITY {
			found = append(found, ceiling{usableAddresses * (float64(r.Cur) - mappedBesideHeap(l.resource)), "under ulimit " + l.flag})
		}
	}
	return found
}

// mappedBesideHeap returns the bytes that count against a resource and that the heap cannot use.
func mappedBesideHeap(resource int) float64 {
	statm, err := os.ReadFile("/proc/self/statm")
	var pages, data, other float64
	if err == nil {
		_, err = fmt.Sscan(string(statm), &pages, &other, &other, &other, &other, &data)
	}
	if err != nil {
		return 0
	}
	if resource == unix.RLIMIT_DATA {
		pages = data
	}
	heap := metric("/memory/classes/heap/objects:bytes") + metric("/memory/classes/heap/free:bytes") + metric("/memory/classes/heap/released:bytes")
	return max(0, pages*float64(os.Getpagesize())-heap)
}
