package store

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/fault"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnyChangedOrMissingByteIsNoticed(t *testing.T) {
	content, err := frame(Segment{BatchLosses: []float32{1, 2}, Values: []Value{{Key: "gap", Number: 0.5}}})
	check(t, err)
	for i := range content {
		changed := slices.Clone(content)
		changed[i] ^= 0x10
		for _, damaged := range [][]byte{changed, content[:i]} {
			if unframe(damaged, new(Segment)) == nil {
				t.Fatalf("damage at byte %d went unnoticed", i)
			}
		}
	}
}

func TestAppendReplacesATornSegment(t *testing.T) {
	f := Folder(t.TempDir())
	size, err := f.Append(0, Segment{BatchLosses: []float32{1}})
	check(t, err)
	torn, err := f.Append(size, Segment{BatchLosses: []float32{2, 3, 4, 5}})
	check(t, err)
	check(t, os.Truncate(f.Path(logFile), torn-1))
	whole, err := f.Segments(-1, func(Segment) {})
	check(t, err)
	_, err = f.Append(whole, Segment{BatchLosses: []float32{6}})
	check(t, err)
	var losses []float32
	if _, err := f.Segments(-1, func(s Segment) { losses = append(losses, s.BatchLosses...) }); err != nil || !slices.Equal(losses, []float32{1, 6}) {
		t.Errorf("got %v, %v", losses, err)
	}
}

func TestThinningKeepsCheckpointsOfEveryAge(t *testing.T) {
	var steps []int
	for step := range 1001 {
		if steps = append(steps, step); len(steps) > maxCheckpoints {
			drop := leastNeeded(steps)
			steps = slices.DeleteFunc(steps, func(s int) bool { return s == drop })
		}
	}
	if steps[0] != 0 || steps[1] > 950 || !slices.Equal(steps[4:], []int{999, 1000}) {
		t.Errorf("kept %v", steps)
	}
}

func TestACheckpointThatCannotBeRemovedGoesLater(t *testing.T) {
	f := Folder(t.TempDir())
	write := func(from, to int) []int {
		for step := from; step <= to; step++ {
			check(t, f.WriteCheckpoint(Checkpoint{Network: Snapshot{Step: step}}))
		}
		steps, err := f.Checkpoints()
		check(t, err)
		return steps
	}
	write(0, 0)
	obstacle := f.Path(checkpointsDir, nameOf(1), "obstacle")
	check(t, os.MkdirAll(obstacle, 0o777))
	held := write(2, 12)
	check(t, os.Remove(obstacle))
	if freed := write(13, 13); len(held) != maxCheckpoints+1 || len(freed) != maxCheckpoints || freed[1] == 1 {
		t.Errorf("there were %v, and then %v", held, freed)
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	f := Folder(t.TempDir())
	check(t, f.write(map[string]any{"format": Format + 1, "hooks": "in another form"}, headerFile))
	if _, err := f.Header(); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), "use a newer one") {
		t.Errorf("got %v", err)
	}
}

func TestTheRemainsOfARunAreNotOverwritten(t *testing.T) {
	f := Folder(t.TempDir())
	_, err := f.Append(0, Segment{})
	check(t, err)
	if err := f.Begin(Header{}); !errors.Is(err, fault.ErrInput) {
		t.Errorf("got %v", err)
	}
}
