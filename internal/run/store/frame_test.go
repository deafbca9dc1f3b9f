package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"runtime"
	"slices"
	"testing"
)

func withChecksum(record []byte) []byte {
	return binary.BigEndian.AppendUint32(append(slices.Clone(record), 0xce), crc32.ChecksumIEEE(record))
}

func unframe(content []byte, record any) error {
	return framesOf(bytes.NewReader(content), int64(len(content))).next(record)
}

// keyed starts a map with one entry.
func keyed(key string, value ...byte) []byte {
	return slices.Concat([]byte{0x81, 0xa0 + byte(len(key))}, []byte(key), value)
}

// boasts are records that claim far more than they hold, or that would take far more memory than their size.
func boasts() map[string][]byte {
	return map[string][]byte{
		"a list":         keyed("values", 0xdd, 0x7f, 0xff, 0xff, 0xff),
		"a map":          keyed("settings", 0xdf, 0xff, 0xff, 0xff, 0xff),
		"a string":       keyed("encoder", 0xdb, 0xff, 0xff, 0xff, 0xff),
		"an extension":   keyed("settings", 0xc9, 0xff, 0xff, 0xff, 0xff, 0xff),
		"nesting":        keyed("settings", append(bytes.Repeat([]byte{0x91}, 1e7), 0)...),
		"a list of nils": keyed("values", append([]byte{0xdd, 1, 0, 0, 0}, bytes.Repeat([]byte{0xc0}, 1<<24)...)...),
	}
}

func TestABoastIsRefusedBeforeMemoryIsTaken(t *testing.T) {
	for name, record := range boasts() {
		content := withChecksum(record)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		refused := errors.Is(unframe(content, new(Header)), ErrDamaged) && errors.Is(unframe(content, new(Segment)), ErrDamaged)
		if runtime.ReadMemStats(&after); !refused || after.TotalAlloc-before.TotalAlloc > 1e6 {
			t.Errorf("%s: refused is %v, after taking %d bytes", name, refused, after.TotalAlloc-before.TotalAlloc)
		}
	}
}

func TestAHugeFileOfZerosIsNotRead(t *testing.T) {
	f := Folder(t.TempDir())
	check(t, os.WriteFile(f.Path(headerFile), nil, 0o666))
	check(t, os.Truncate(f.Path(headerFile), 1e8))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := f.Header()
	if runtime.ReadMemStats(&after); !errors.Is(err, ErrDamaged) || after.TotalAlloc-before.TotalAlloc > 1e6 {
		t.Errorf("got %v, after taking %d bytes", err, after.TotalAlloc-before.TotalAlloc)
	}
}

func TestWhatCouldNotBeReadIsNotWritten(t *testing.T) {
	var deep any
	for range maxDepth {
		deep = []any{deep}
	}
	if err := Folder(t.TempDir()).Begin(Header{Settings: deep}); err == nil {
		t.Error("it was written")
	}
}

// FuzzRecord reads any bytes, with the right checksum, as each kind of record. What is read must be written and read again.
func FuzzRecord(f *testing.F) {
	network := Snapshot{Step: 2, Weights: []Tensor{{"w", []int{1}, []byte{0, 0, 128, 63}}}}
	for _, record := range []any{
		Header{Format: 1, Settings: map[string]any{"model": []any{1, "x", 0.5}}, Sizes: Sizes{Train: 1}, Imported: &Imported{Mean: []float64{1}}},
		Segment{BatchLosses: []float32{1}, Values: []Value{{Step: 1, Key: "gap", Number: 0.5, Note: "n"}}},
		Checkpoint{Network: network, Moments: [][]Tensor{network.Weights}, Kept: &network, States: States{Saved: map[string][]byte{"a": {1}}, Watched: []string{"gap"}}},
		End{Reason: "completed", Steps: 2, Network: &network, Trajectory: 1, TrajectorySums: []uint32{7}},
		[]Details{{Key: "k", Tables: []Table{{Facts: map[string]float64{"f": 1}, Columns: []Column{{Numbers: Numbers{1, 0.1}, Images: []Image{{1, 1, []byte{9}}}}}}}}},
	} {
		content, err := frame(record)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(content[:len(content)-len(withChecksum(nil))])
	}
	for _, record := range boasts() {
		f.Add(record[:min(len(record), 2*maxDepth)])
	}
	f.Fuzz(func(t *testing.T, record []byte) {
		content := withChecksum(record)
		for _, pair := range [][2]any{
			{new(Header), new(Header)}, {new(Segment), new(Segment)}, {new(Checkpoint), new(Checkpoint)}, {new(End), new(End)}, {new([]Details), new([]Details)},
		} {
			if err := unframe(content, pair[0]); errors.Is(err, ErrDamaged) {
				continue
			}
			first, err := frame(pair[0])
			check(t, err)
			check(t, unframe(first, pair[1]))
			if second, err := frame(pair[1]); err != nil || len(second) > len(first) { // the order of a map's keys may differ
				t.Fatalf("%T: %x became %x (%v)", pair[0], first, second, err)
			}
		}
	})
}
