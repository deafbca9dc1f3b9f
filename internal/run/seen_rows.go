package run

import (
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/weights/weightfile"
	"github.com/gengap/gengap/internal/run/seen"
)

// Weights must not be tested on rows that they were trained on, in this run or in an earlier one.
// Package seen has the record of such rows. This file carries it from a file of weights to a run's result.

// seenBy returns the rows that a file of weights says it was trained on. Only gengap's files say so.
func seenBy(file string) (seen.Rows, error) {
	rows, err := seen.Parse(weightfile.Metadata(file)[seen.Key])
	if err != nil {
		return rows, fault.Inputf("cannot start from %s: %w", file, err)
	}
	return rows, nil
}

// checkUnseen refuses starting weights that were trained on the run's test or validation rows.
// A run that has begun was checked then, and its file of weights may have changed since.
func (l *Loop) checkUnseen() error {
	if l.Init.File == "" || l.Folder != "" && l.Folder.CheckFormat() == nil {
		return nil
	}
	rows, err := seenBy(l.Init.File)
	if err != nil {
		return err
	}
	return rows.Check(l.Init.File, l.Data)
}

// storeSeenRows copies the record in the starting weights' file to the run's folder.
func (l *Loop) storeSeenRows() error {
	rows, err := seenBy(l.Init.File)
	if record := rows.String(); record != "" {
		return l.Folder.WriteSeen(record)
	}
	return err
}

// noteUnknownRows warns of starting weights whose file has no such record, as PyTorch's have none.
func (l *Loop) noteUnknownRows() {
	if l.Init.File == "" {
		return
	}
	_, recorded := weightfile.Metadata(l.Init.File)[seen.Key]
	if !recorded && l.Folder != "" { // the file may have gone since the run began
		kept, _ := l.Folder.Seen()
		recorded = kept != ""
	}
	if !recorded {
		l.note("The starting weights' file does not say which rows they were trained on. If test rows were among them, the test scores are too good.")
	}
}

// SeenRows returns all the rows that the result's weights were trained on, in this run and before it.
// set and initFile are the run's data and its file of starting weights, if it had one.
func (r *Result) SeenRows(set *data.Set, initFile string) (seen.Rows, error) {
	switch {
	case r.past.Folder != "":
		return seen.After(r.past.Folder, r.Imported(), set)
	case r.Imported():
		return r.seen, nil
	}
	rows, err := seenBy(initFile)
	return rows.With(set), err
}
