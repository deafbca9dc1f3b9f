package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gengap/gengap/internal/files/atomicfile"
)

// shorterDir holds a copy of each finished run that the folder's run was before it was lengthened.
const shorterDir = "shorter"

// KeepShorter copies the folder's finished run to a new folder within it, and returns that.
func (f Folder) KeepShorter(end *End) (Folder, error) {
	kept := f.Path(shorterDir, fmt.Sprint(end.Steps, "-steps"))
	for n := 2; exists(kept); n++ {
		kept = f.Path(shorterDir, fmt.Sprint(end.Steps, "-steps-", n))
	}
	files := []string{endFile, headerFile}
	if end.Trajectory > 0 {
		files = append(files, weightsFile, statisticsFile)
	}
	return Folder(kept), f.copyTo(kept, end.Steps, files, nil)
}

// Fork makes a new folder hold an unfinished run with another header, which has gone as this one has up to a step.
func (f Folder) Fork(to Folder, step int, h Header) error {
	return f.copyTo(string(to), step, nil, &h)
}

// copyTo fills a new folder, which appears whole, with what is needed to go on from a step, and with some more files.
func (f Folder) copyTo(path string, step int, more []string, h *Header) (err error) {
	partial := Folder(path + ".partial")
	if err := errors.Join(os.RemoveAll(string(partial)), atomicfile.MakeFolder(partial.Path(checkpointsDir))); err != nil {
		return err
	}
	steps, err := f.Checkpoints()
	var names []string
	for _, at := range steps {
		if at <= step {
			names = append(names, filepath.Join(checkpointsDir, nameOf(at)))
		}
	}
	// The log comes after the checkpoints, so that it reaches them also if the run is being trained.
	for _, name := range append(append(names, logFile, detailsFile, startFile, seenFile), more...) {
		if err == nil {
			err = copyFile(f.Path(name), partial.Path(name))
		}
	}
	if err == nil && h != nil {
		err = partial.write(*h, headerFile)
	}
	if err == nil {
		err = atomicfile.Rename(string(partial), path)
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(string(partial)))
	}
	return nil
}

// copyFile skips a file that is not there. Only the log is ever changed in place, so
// any other file is linked where the system allows that, and takes no more room.
func copyFile(from, to string) error {
	if filepath.Base(from) != logFile && os.Link(from, to) == nil {
		return nil
	}
	file, err := os.Open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it is only read
	return atomicfile.Copy(to, file)
}

// RemoveTrajectory removes the files of the kept trajectory.
func (f Folder) RemoveTrajectory() error {
	return errors.Join(atomicfile.Remove(f.Path(weightsFile)), atomicfile.Remove(f.Path(statisticsFile)))
}

// Owner returns "sweep" or "certificate" if the run is part of one, and otherwise "".
func (f Folder) Owner() string {
	path, _ := filepath.Abs(string(f)) // without a working folder, nothing is found
	switch parent := filepath.Dir(path); {
	case filepath.Base(parent) == "runs" && exists(filepath.Join(parent, "..", "sweep.json")):
		return "sweep"
	case filepath.Base(path) == "prior" && exists(filepath.Join(parent, "certificate.json")):
		return "certificate"
	}
	return ""
}
