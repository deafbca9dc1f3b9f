package store

import (
	"slices"
	"testing"

	"github.com/gengap/gengap/measures"
)

// A million steps, with a value at each.
func BenchmarkReadRun(b *testing.B) {
	f, log := Folder(b.TempDir()), new(Log)
	err := f.Begin(Header{})
	for step := 1; step <= 1_000_000 && err == nil; step++ {
		log.BatchLosses = append(log.BatchLosses, 1/float32(step))
		if log.Add(step, "rows=2000", measures.Value{Key: "margin", Number: float64(step)}); step%100_000 == 0 {
			err = log.Save(f)
		}
	}
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		run, err := ReadRun(f)
		if err != nil || len(slices.Collect(run.History())) != run.Steps {
			b.Fatal(err)
		}
	}
}
