// Package tensorboard keeps a folder of TensorBoard's event files equal to a run's log.
package tensorboard

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gengap/gengap/internal/run/store"
)

// Folder is the name of the one within a run's.
const Folder = "tensorboard"

// TensorBoard reads a folder's files in the order of their names.
const fileName = "events.out.tfevents.%019d.gengap"

const fileVersion = "brain.Event:2"

// A Writer writes to one file in its folder. That is open only during a Sync, so there is nothing to close.
type Writer struct {
	Dir string

	path           string
	size           int64
	losses, values int            // so many of the log's are written
	reached        map[string]int // each key's last step in the file
	syncs          []moment
}

// A moment is when the log had come to a step.
type moment struct {
	step int
	at   time.Time
}

// Sync writes what the log has gained since the last call. TensorBoard takes a step that
// does not rise for a restart, and drops later ones. So on the first call, and when a value
// belongs before one that is written, a new file gets all values, and the former ones are emptied.
func (w *Writer) Sync(log *store.Log) error {
	if steps := len(log.BatchLosses); w.syncs == nil || steps > w.syncs[len(w.syncs)-1].step {
		w.syncs = append(w.syncs, moment{steps, time.Now()})
	}
	file, gone := os.Stat(w.path)
	if gone != nil || file.Size() != w.size || // as after an export to the folder
		slices.ContainsFunc(log.Between(w.values, log.Len()), w.passed) {
		return w.replace(log)
	}
	return w.write(log, os.O_APPEND, nil)
}

func (w *Writer) passed(v store.Value) bool {
	step, ok := w.reached[v.Key]
	return ok && v.Step <= step
}

func (w *Writer) replace(log *store.Log) error {
	if err := os.MkdirAll(w.Dir, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(w.Dir)
	if err != nil {
		return err
	}
	number := time.Now().UnixNano()
	for _, entry := range entries {
		var former int64
		if _, err := fmt.Sscanf(entry.Name(), fileName, &former); err != nil || entry.Name() != fmt.Sprintf(fileName, former) {
			continue
		}
		number = max(number, former+1)
		if !entry.Type().IsRegular() || !holdsEvents(filepath.Join(w.Dir, entry.Name())) {
			continue
		}
		// A TensorBoard that is running never gets past a file that has been removed.
		if err := os.Truncate(filepath.Join(w.Dir, entry.Name()), 0); err != nil {
			return err
		}
	}
	*w = Writer{Dir: w.Dir, path: filepath.Join(w.Dir, fmt.Sprintf(fileName, number)), reached: map[string]int{}, syncs: w.syncs}
	return w.write(log, os.O_CREATE|os.O_EXCL, opening(w.syncs[0].at))
}

// holdsEvents reports whether a file begins with the event that gives its version.
func holdsEvents(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // it is only read
	start, _ := io.ReadAll(io.LimitReader(file, 64))
	return bytes.Contains(start, []byte(fileVersion))
}

// write adds some events, and then all that is not yet written, by step.
func (w *Writer) write(log *store.Log, flags int, first []message) error {
	file, err := os.OpenFile(w.path, os.O_WRONLY|flags, 0o666)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 1<<16)
	put := func(m message) {
		n, _ := buffered.Write(appendRecord(buffered.AvailableBuffer(), m)) // Flush gives any error
		w.size += int64(n)
	}
	for _, m := range first {
		put(m)
	}
	for v := range log.WithLosses(w.losses, log.Since(w.values)) {
		w.reached[v.Key] = v.Step
		put(summary(w.timeOf(v.Step), v.Step, valueOf(v)))
	}
	w.losses, w.values = len(log.BatchLosses), log.Len()
	if err = errors.Join(buffered.Flush(), file.Close()); err != nil {
		w.path = "" // nothing may follow half a record
	}
	return err
}

func (w *Writer) timeOf(step int) time.Time {
	i, _ := slices.BinarySearchFunc(w.syncs, step, func(m moment, step int) int { return m.step - step })
	return w.syncs[min(i, len(w.syncs)-1)].at
}

// smallestNormal is the least float32 that has all its digits.
const smallestNormal = 0x1p-126

// valueOf puts under a tag of its own whatever float32, TensorBoard's only kind of scalar, would spoil.
func valueOf(v store.Value) message {
	switch size := math.Abs(v.Number); {
	case v.Undefined != "":
		return textValue(v.Key+" (undefined)", v.Undefined)
	case size <= math.MaxFloat32 && (size >= smallestNormal || float64(float32(size)) == size):
		return scalarValue(v.Key, float32(v.Number))
	case v.Number < 0:
		return scalarValue(v.Key+" (log10 of minus)", float32(math.Log10(size)))
	default:
		return scalarValue(v.Key+" (log10)", float32(math.Log10(size)))
	}
}
