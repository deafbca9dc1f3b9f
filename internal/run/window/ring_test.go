package window

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/testutil/property"
)

type fataler interface{ Fatal(...any) }

func must(t fataler, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

// bothRings returns a ring in memory and one in a file.
func bothRings(t *testing.T, width, capacity int) []*Ring {
	inFile, err := NewFileRing(filepath.Join(t.TempDir(), "window"), width, capacity)
	must(t, err)
	t.Cleanup(func() { must(t, inFile.Close()) })
	return []*Ring{NewRing(width, capacity, 1), inFile}
}

func TestRingKeepsTheLatestRunOfSteps(outer *testing.T) {
	property.Check(outer, func(t *rapid.T) {
		capacity := rapid.IntRange(1, 5).Draw(t, "capacity")
		rings := bothRings(outer, 2, capacity)
		kept, step := map[int][]float32{}, -1
		for i, advance := range rapid.SliceOf(rapid.SampledFrom([]int{1, 1, 1, 1, 1, 0, 2, -3})).Draw(t, "advances") {
			if step += advance; advance != 1 {
				clear(kept)
			}
			kept[step] = []float32{float32(i), float32(step)}
			delete(kept, step-capacity)
			for _, r := range rings {
				v := slices.Clone(kept[step])
				must(t, r.Put(step, v))
				clear(v)
				for s := step - 7; s < step+3; s++ {
					want, held := kept[s]
					if err := r.Get(s, v); (err == nil) != held || (held && !slices.Equal(v, want)) {
						t.Fatalf("step %d: got %v, %v; want %v", s, v, err, want)
					}
					if r.Holds(s, step) != held {
						t.Fatalf("Holds(%d, %d) is %t", s, step, !held)
					}
				}
			}
		}
	})
}

func TestRingRefusesMisuse(t *testing.T) {
	for _, r := range bothRings(t, 2, 3) {
		must(t, r.Put(0, []float32{1, 2}))
		if r.Put(1, []float32{1}) == nil || r.Get(0, make([]float32, 3)) == nil {
			t.Error("a vector of the wrong width was accepted")
		}
		must(t, r.Close())
		if r.Put(1, []float32{1, 2}) == nil || r.Holds(0, 0) {
			t.Error("a closed ring is still in use")
		}
	}
	if _, err := NewFileRing(filepath.Join(t.TempDir(), "absent", "window"), 1, 1); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing folder gave %v", err)
	}
}

func TestCloseRemovesTheFile(t *testing.T) {
	r := bothRings(t, 1, 1)[1]
	path := r.file.Name()
	must(t, r.Close())
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the file is still there: %v", err)
	}
}

// The vectors fill two blocks and part of a third.
func TestALargeRingKeepsItsVectorsAndGivesBackItsMemory(t *testing.T) {
	const width, capacity = largestBlock/3 + 1, 5
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	ring, v := NewRing(width, capacity, 3), make([]float32, width)
	before := heap()
	for step := range capacity + 2 {
		v[0], v[width-1] = float32(step), float32(-step)
		if err := ring.Put(step, v); err != nil {
			t.Fatal(err)
		}
	}
	for step := 2; step < capacity+2; step++ {
		if err := ring.Get(step, v); err != nil || v[0] != float32(step) || v[width-1] != float32(-step) {
			t.Errorf("step %d has %v and %v (%v)", step, v[0], v[width-1], err)
		}
	}
	if err := ring.Close(); err != nil || heap()-before > width {
		t.Errorf("the heap has grown by %d bytes (%v)", heap()-before, err)
	}
}
