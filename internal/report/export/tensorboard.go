package export

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/files/filename"
	"github.com/gengap/gengap/internal/format/tensorboard"
	"github.com/gengap/gengap/internal/report/wording"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/sweep"
)

// TensorBoard is the export that is a folder, and needs nothing of a run but its log.
const TensorBoard = "tensorboard"

// Events writes the events of the run in dir to a folder. Each run of a sweep gets a subfolder, named by its settings.
func Events(ctx context.Context, dir, to string) (written Written, err error) {
	if info, err := os.Stat(to); err == nil && !info.IsDir() {
		return written, fault.Inputf("the export %s is a folder, and %s is a file", TensorBoard, to)
	}
	if !sweep.Folder(dir).Exists() {
		steps, err := writeEvents(dir, to)
		return Written{Holds: fmt.Sprintf("the values of steps up to %d", steps), Step: steps}, err
	}
	t, err := sweep.Folder(dir).Read()
	if err != nil {
		return written, err
	}
	begun := 0
	for _, r := range t.Runs {
		if err := ctx.Err(); err != nil {
			return written, err
		}
		switch _, err := writeEvents(r.Dir, filepath.Join(to, folderName(t.Label(r), r.ID))); {
		case err == nil:
			begun++
		case errors.Is(err, fs.ErrNotExist):
		case errors.Is(err, fault.ErrInput):
			written.Notes = append(written.Notes, fmt.Sprintf("Left out: %v.", err))
		default:
			return written, err
		}
	}
	written.Holds = fmt.Sprintf("the values of %d of %s", begun, wording.Counted(len(t.Runs), "run"))
	return written, nil
}

func writeEvents(dir, to string) (steps int, err error) {
	run, err := store.ReadRun(store.Folder(dir))
	if err != nil {
		return 0, err
	}
	return run.Steps, (&tensorboard.Writer{Dir: to}).Sync(run.Log)
}

var unsafeInName = regexp.MustCompile(`[^\w .,=+-]`)

// folderName turns a run's label into a name that every file system accepts, made unique by the run's ID.
func folderName(label, id string) string {
	if label == id {
		return id
	}
	return filename.Legal(fmt.Sprintf("%.80s %s", unsafeInName.ReplaceAllString(label, "_"), id))
}
