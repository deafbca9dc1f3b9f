package run_test

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/models"
	"github.com/gengap/gengap/optim"
)

const checksumBytes = 5

// FuzzRunFolder replaces one record of a folder, with the right checksum, and opens, measures and resumes the run.
func FuzzRunFolder(f *testing.F) {
	c := gengap.Config{
		Data:  must(data.FromSlices(data.Slices{TrainX: []float32{1, 2, 3, 4}, TrainLabels: []int{0, 1, 0, 1}, TestX: []float32{5}, TestLabels: []int{1}}, data.Options{})),
		Model: models.Linear(), Optimizer: optim.Adam{LR: 0.1}, Steps: 4, CheckpointEvery: 2, KeepTrajectory: true, Threads: 1, Dir: f.TempDir(),
	}
	hs := []hooks.Hook{hooks.Measure(hooks.EverySteps(2), calls{}, span{Size: 3}), hooks.Patience{Key: "train_loss"}}
	must(gengap.Train(f.Context(), c, hs...))
	folder := store.Folder(c.Dir)
	// The log's record is its last, and any other file's its only one.
	names, before := []string{}, map[string]int64{"log.msgpack": must(folder.Before(4)).LogSize}
	for _, name := range filesIn(c.Dir) {
		if content := must(os.ReadFile(folder.Path(name))); filepath.Ext(name) == ".msgpack" {
			for _, finished := range []bool{true, false} {
				f.Add(uint8(len(names)), finished, content[before[name]:len(content)-checksumBytes])
				f.Add(uint8(len(names)), finished, []byte{0x80})
			}
			names = append(names, name)
		}
	}
	f.Fuzz(func(t *testing.T, file uint8, finished bool, record []byte) {
		c, name := c, names[int(file)%len(names)]
		c.Dir = copyOf(t, c.Dir)
		path := filepath.Join(c.Dir, name)
		content := append(append(must(os.ReadFile(path))[:before[name]], record...), 0xce)
		check(t, os.WriteFile(path, binary.BigEndian.AppendUint32(content, crc32.ChecksumIEEE(record)), 0o666))
		if !finished && name != "end.msgpack" {
			check(t, os.Remove(filepath.Join(c.Dir, "end.msgpack")))
		}
		noPanic := func(err error) bool {
			if err != nil && strings.Contains(err.Error(), "panicked") {
				t.Fatal(err)
			}
			return err == nil
		}
		opener := gengap.Opener{Data: c.Data, Known: []any{calls{}, span{}}}
		_, err := opener.Predictor(c.Dir)
		noPanic(err)
		_, _, err = opener.Settings(t.Context(), c.Dir)
		noPanic(err)
		if res, err := opener.Open(t.Context(), c.Dir); noPanic(err) {
			if res.Step < 0 || res.Step > res.Steps || len(res.BatchLosses()) != res.Steps || len(res.Values()) > len(res.History())+1 {
				t.Fatalf("it opened at step %d of %d, with %d losses", res.Step, res.Steps, len(res.BatchLosses()))
			}
			if name != "run.msgpack" { // which may ask for a network of any size
				_, err = res.Measure(t.Context(), span{Size: 2, Metric: measures.Loss}, firstWeight{})
				noPanic(err)
			}
		} else if !errors.Is(err, gengap.ErrInput) {
			t.Fatalf("opening gave an error that is not about the input: %v", err)
		}
		if _, err := gengap.Train(t.Context(), c, hs...); noPanic(err) {
			must(opener.Open(t.Context(), c.Dir))
		}
	})
}
