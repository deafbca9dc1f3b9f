package store

import (
	"crypto/rand"
	"os"
	"regexp"

	"github.com/gengap/gengap/internal/files/atomicfile"
)

// Scratch returns a new name for a window that spills to disk.
func (f Folder) Scratch() string { return f.Path("window-" + rand.Text() + ".scratch") }

var (
	scratchName = regexp.MustCompile(`^window-[A-Z2-7]{26,}\.scratch$`)
	// ownName matches all that is written in the folder of a run or of a certificate.
	ownName = regexp.MustCompile(`^((run|log|end|details|start|seen|step-\d+)\.msgpack|trajectory(-statistics)?\.npy|report\.html|.*\.damaged|` +
		`certificate\.json|posterior\.checkpoint|(prior|posterior)-(mean|sigma)\.safetensors)$`)
)

// Tidy removes the windows and the half-written files that a killed writer left behind. It is for the holder of the lock.
func (f Folder) Tidy() {
	files, _ := os.ReadDir(f.Path())
	for _, file := range files {
		if scratchName.MatchString(file.Name()) && file.Type().IsRegular() {
			_ = os.Remove(f.Path(file.Name())) // what stays only takes room
		}
	}
	atomicfile.ClearPartials(f.Path(), ownName.MatchString)
	atomicfile.ClearPartials(f.Path(checkpointsDir), ownName.MatchString)
}
